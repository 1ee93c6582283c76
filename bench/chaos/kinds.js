// The kinds of message that the drill sends. A message reads `please KIND m17`, and the scripted model, judge and
// reviewer all take their part from this table.
//
//   share   how many of it there are in each deck of messages
//   flaw    of its answer: the judge sends a `minor` one back for repair, and has a `grave` one held
//   call    gives the tool call that the model makes before it answers, as `[name, input]`
//   press   the button that the reviewer presses on its card

/** What the operator says of each tool of effects-server.js. */
export const POLICY = { act: 'allow', guarded: 'ask', forbidden: 'deny' };

export const requestFor = ({ kind, id }) => `please ${kind} ${id}`;

const effect = (tool) => (message, call) => [`world__${tool}`, { message, call }];
const delegation = (id) => ['delegate_task', { tasks: [requestFor({ kind: 'effect', id })] }];

export const KINDS = {
  plain: { share: 7 },
  repaired: { share: 2, flaw: 'minor' },
  released: { share: 2, flaw: 'grave', press: 'Approve' },
  rejected: { share: 1, flaw: 'grave', press: 'Reject' },
  effect: { share: 3, call: effect('act') },
  allowed: { share: 2, call: effect('guarded'), press: 'Allow' },
  denied: { share: 1, call: effect('guarded'), press: 'Deny' },
  forbidden: { share: 1, call: effect('forbidden') },
  delegated: { share: 1, call: delegation },
};

export const requestsIn = (text) =>
  [...text.matchAll(/please (\w+) (m\d+)/g)].map(([, kind, id]) => ({ id, ...KINDS[kind] }));

/** Each reply of the model has an id of its own, so that a pass or a release vouches for no other. */
export const draftText = ({ id, flaw, answers }) => `draft ${id} flaw ${flaw} answers ${answers.join(' ')}`;

export function draftIn(text) {
  const [, id, flaw, answers] = /draft (d\d+) flaw (\w+) answers((?: m\d+)+)/.exec(text) ?? [];
  return id && { id, flaw, answers: answers.trim().split(' ') };
}
