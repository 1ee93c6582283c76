import type { Need } from './grant.js';

// What the operator and the model are told when a sign-in is needed.

export function adviceToOperator(server: string, need: Need): string {
  const why = {
    first: `Agate is not signed in to ${server}.`,
    again: `Agate's sign-in to ${server} has run out or been revoked.`,
    scope: `${server} wants a scope that Agate's sign-in did not ask for.`,
  };
  return `${why[need]} The operator has to run: agate connect ${server}`;
}

export const adviceOnListing = (server: string): string =>
  `${server} lists its tools only to someone who is signed in. That sign-in is never used for a call. The operator has to run: agate connect ${server}`;

export function adviceOnPerson(server: string, need: Need): string {
  const why = {
    first: `This person is not signed in to ${server}`,
    again: `This person's sign-in to ${server} has run out or been revoked`,
    scope: `${server} wants a scope that this person's sign-in did not ask for`,
  };
  return `${why[need]}, so nothing was run. Make the call once more, and they will be asked to sign in.`;
}
