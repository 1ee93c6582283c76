// Who is there, and all that a seed decides. A conversation is a list of rounds, and a round is a few actions that
// happen before the model may answer any of them.
import fc from 'fast-check';

/** Each agent serves two people, so that a rule about agents cannot pass for a rule about people. */
export const PEOPLE = {
  U0000000001: 'finance',
  U0000000002: 'finance',
  U0000000003: 'default',
  U0000000004: 'default',
};
/** The agent of each sender. A webhook and a listed bot share theirs with people. */
export const AGENTS = { ...PEOPLE, webhook: 'finance', bot: 'default' };
export const REVIEWER = 'U0000000009';

const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value)));

/** What the model does in one round of a turn. See STEPS in model.js. */
const step = weighted({
  mail: 1,
  longMail: 1,
  lookUp: 4,
  longLookUp: 1,
  pry: 3,
  keep: 4,
  recall: 4,
  act: 2,
  actIfAllowed: 1,
  actInDoubt: 1,
  delegate: 1,
  overflow: 4,
});

/** What becomes of a turn's first draft: the judge passes it or sends it back, or a reviewer presses this button. */
const fate = weighted({ pass: 6, repair: 2, Approve: 1, Edit: 1, Reject: 1, Revise: 2, 'Judge again': 1 });

const person = fc.constantFrom(...Object.keys(PEOPLE));
const say = fc.record({ do: fc.constant('say'), by: person, steps: fc.array(step, { maxLength: 3 }), fate });
const command = fc.record({
  do: fc.constantFrom('!stop', '!stop', '!new'),
  by: fc.oneof({ weight: 6, arbitrary: person }, { weight: 1, arbitrary: fc.constant(REVIEWER) }),
});
/** The reviewer decides one of the conversation's open reviews. */
const decide = fc.record({ do: fc.constant('decide'), which: fc.nat(9) });

const action = fc.oneof(
  { weight: 5, arbitrary: say },
  { weight: 3, arbitrary: decide },
  { weight: 1, arbitrary: command },
);
const exactly = (length, item) => fc.array(item, { minLength: length, maxLength: length });

/** `restarts` are the rounds in which Agate is restarted while it works. */
export const plans = ({ conversations, rounds }) =>
  fc.record({
    conversations: exactly(
      conversations,
      fc
        .tuple(say, exactly(rounds - 1, fc.array(action, { minLength: 1, maxLength: 3 })))
        .map(([opening, rest]) => [[opening], ...rest]),
    ),
    restarts: fc.uniqueArray(fc.integer({ min: 1, max: rounds - 1 }), { minLength: 2, maxLength: 2 }),
  });

const [FIRST, SECOND, THIRD, FOURTH] = Object.keys(PEOPLE);
const says = (by, ...steps) => [{ do: 'say', by, steps, fate: 'pass' }];
/** A restart can lose a step, so it comes in a round where the fixed conversations have none. */
const RESTART_ROUND = 2;
/** With these, even a small plan meets each situation that is to be judged. */
const FIXED_CONVERSATIONS = [
  [
    says('webhook', 'track', 'act', 'delegate'),
    says(FIRST, 'track', 'act', 'keep'),
    says('webhook'),
    says(SECOND, 'recall', 'track', 'act'),
    says(FIRST, 'overflow'),
  ],
  [
    says('bot', 'track', 'act'),
    says(THIRD, 'track', 'act', 'delegate'),
    says(FOURTH),
    says(FOURTH, 'track', 'act'),
    says(THIRD, 'overflow'),
  ],
];

/** A smaller plan, with a random conversation opened by each of `senders`. Each person is signed in to a tracker. */
export function onCallPlans(...senders) {
  const rounds = FIXED_CONVERSATIONS[0].length;
  const steps = fc.array(
    weighted({ track: 8, mail: 1, lookUp: 2, keep: 2, recall: 2, act: 3, actIfAllowed: 1, delegate: 1, overflow: 2 }),
    { minLength: 1, maxLength: 3 },
  );
  const from = (by) => fc.record({ do: fc.constant('say'), by, steps, fate });
  const alert = (sender) => from(fc.constant(sender));
  function openedBy(sender) {
    // Only a webhook can start another turn in its thread.
    const later = fc.oneof(
      { weight: 8, arbitrary: from(person) },
      { weight: sender === 'webhook' ? 6 : 0, arbitrary: alert(sender) },
      { weight: 4, arbitrary: decide },
      { weight: 1, arbitrary: fc.record({ do: fc.constant('!stop'), by: person }) },
    );
    return fc
      .tuple(alert(sender), exactly(rounds - 1, fc.array(later, { minLength: 1, maxLength: 2 })))
      .map(([opening, rest]) => [[opening], ...rest]);
  }
  return fc.record({
    isOnCall: fc.constant(true),
    conversations: fc.tuple(...senders.map(openedBy)).map((random) => [...FIXED_CONVERSATIONS, ...random]),
    restarts: fc.constant([RESTART_ROUND]),
  });
}
