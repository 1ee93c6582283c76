// The kinds of message that the drill sends. A message reads `please KIND m17`, and the scripted model, judge and
// reviewer all take their part from this table.
//
//   share   how many of it there are in each deck of messages; those with none come only where the plan puts them
//   flaw    of its answer: the judge sends a `minor` one back for repair, and has a `grave` one held
//   calls   gives the tool calls that the model makes before it answers, each as `[name, input]`
//   press   the button that the reviewer presses on the card of its answer
//   followedBy   the kind of its sender's next message, which has the next id
//   alerts  whether a webhook sends it too
//   thinksMs, isHuge, kills   the model takes this long; it adds a long list to its answer; the turn kills its worker

/** What the operator says of each tool of effects-server.js. */
export const POLICY = { act: 'allow', guarded: 'ask', forbidden: 'deny' };

export const requestFor = ({ kind, id }) => `please ${kind} ${id}`;

/** A call's `wish` tells the reviewer what to do with it: `allow`, `deny`, or allow it once it has been `withdrawn`. */
const effects =
  (tool, ...inputs) =>
  (message, newId) =>
    inputs.map((input, part) => [`world__${tool}`, { message, call: newId(), part, ...input }]);
const guarded = (...wishes) => effects('guarded', ...wishes.map((wish) => ({ wish })));
const delegation = (id) => [['delegate_task', { tasks: [requestFor({ kind: 'effect', id })] }]];

export const nextId = (id) => `m${Number(id.slice(1)) + 1}`;

export const KINDS = {
  plain: { share: 7, alerts: true },
  repaired: { share: 2, flaw: 'minor', alerts: true },
  released: { share: 2, flaw: 'grave', press: 'Approve' },
  rejected: { share: 1, flaw: 'grave', press: 'Reject' },
  effect: { share: 3, calls: effects('act', {}), alerts: true },
  allowed: { share: 2, calls: guarded('allow'), alerts: true },
  denied: { share: 1, calls: guarded('deny') },
  batch: { share: 1, calls: guarded('allow', 'deny', 'allow'), alerts: true },
  withdrawn: { share: 1, calls: guarded('withdrawn'), followedBy: 'withdrawal' },
  forbidden: { share: 1, calls: effects('forbidden', {}) },
  delegated: { share: 1, calls: delegation },
  withdrawal: { share: 0 },
  queued: { share: 0, calls: effects('act', { takesMs: 1000 }) },
  huge: { share: 0, isHuge: true },
  slow: { share: 0, thinksMs: 3000 },
  killer: { share: 0, kills: true },
};

export const requestsIn = (text) =>
  [...text.matchAll(/please (\w+) (m\d+)/g)].map(([, kind, id]) => ({ id, ...KINDS[kind] }));

/** Each reply of the model has an id of its own, so that a pass or a release vouches for no other. */
export const draftText = ({ id, flaw, answers }) => `draft ${id} flaw ${flaw} answers ${answers.join(' ')}`;

export function draftIn(text) {
  const [, id, flaw, answers] = /draft (d\d+) flaw (\w+) answers((?: m\d+)+)/.exec(text) ?? [];
  return id && { id, flaw, answers: answers.trim().split(' ') };
}

/** A huge answer's list has this many items, which makes 196 KB. */
export const LIST_LENGTH = 4020;
export const LIST = Array.from(
  { length: LIST_LENGTH },
  (_, index) => `- item${index + 1} of a list that is too long to be read`,
).join('\n');

/** The stretches of that list in a text, each as `[first, last]`. */
export function stretchesIn(text) {
  const stretches = [];
  for (const [, digits] of text.matchAll(/\bitem(\d+)/g)) {
    const [number, last] = [Number(digits), stretches.at(-1)];
    if (last?.[1] === number - 1) last[1] = number;
    else stretches.push([number, number]);
  }
  return stretches;
}
