import { userInfo } from 'node:os';

/** The id and the name of the person at this process's terminal. */
export function osUserName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid${process.geteuid?.()}`; // A container may run under a uid that has no record.
  }
}
