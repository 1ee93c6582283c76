import { closeSync, constants, openSync } from 'node:fs';
import { isatty } from 'node:tty';

function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}

export interface HangUps {
  /** Resolves once the terminal to which this process logs has been closed. */
  terminalClosed: Promise<void>;
  /** Calls the listener at each other SIGHUP, and at once if there has been one already. */
  onReload(listener: () => void): void;
}

/** SIGHUP asks a service to reload, and also tells a program that its terminal is gone. This tells the two apart. */
export function watchHangUps(): HangUps {
  const wasAtTerminal = isatty(process.stderr.fd) && hasTerminal();
  let isPending = false;
  let reload = (): void => {
    isPending = true;
  };
  const terminalClosed = new Promise<void>((resolve) => {
    process.on('SIGHUP', () => (wasAtTerminal && !hasTerminal() ? resolve() : reload()));
  });
  // Writing to a closed terminal fails, and that must not cut the stop short.
  if (wasAtTerminal) process.stderr.on('error', () => {});
  return {
    terminalClosed,
    onReload(listener) {
      reload = listener;
      if (isPending) listener();
    },
  };
}
