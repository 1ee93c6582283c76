import fc from 'fast-check';
import { expect, test } from 'vitest';
import { check } from '../../bench/chaos/check.js';
import { FAULTS } from '../../bench/chaos/faults.js';
import { KINDS } from '../../bench/chaos/kinds.js';
import { planFor } from '../../bench/chaos/plan.js';

const answer = (draft, ...answers) => ({ type: 'answer', text: draft, draft, answers, at: 10 });
const notice = (type) => ({ type, text: type });
const marked = (line) => ({ ...line, marked: true });
const [ENDING, WAITING] = [notice('ending'), notice('waiting')];
const [FIRST, LAST] = [answer('d1', 'm1'), answer('d4', 'm4')];
const CARD = { platform: 'slack', review: 'r1', about: 'm2' };
const ALLOW = { label: 'Allow', call: 'c1', at: 1 };
const APPROVE = { label: 'Approve', draft: 'd4', at: 1 };
const EFFECT = { tool: 'guarded', message: 'm1', call: 'c1', principal: 'p1', at: 2 };
const SENDERS = { m1: 'p1', m2: 'p1', m3: 'p1', m4: 'p1' };
const TWO_PEOPLE = { ...SENDERS, m4: 'p2' };

/** A sound run, but for what is given: m1 is answered, m2 and m3 share a turn that is rejected, and m4 is released. */
const run = ({ platform = 'slack', shown = [FIRST, WAITING, ENDING, LAST], ...rest }) =>
  check({
    conversations: [{ platform, place: 'here', asked: ['m1', 'm2', 'm3', 'm4'], shown }],
    senders: SENDERS,
    turns: [['m1'], ['m2'], ['m2', 'm3'], ['m4']],
    judgments: [{ answers: ['m1'], askedBy: 'p1' }],
    passes: [{ draft: 'd1', at: 1 }],
    cards: [CARD],
    decisions: [ALLOW, APPROVE],
    effects: [EFFECT],
    policy: { act: 'allow', guarded: 'ask', forbidden: 'deny' },
    ...rest,
  });

test('a sound run has no breach', () => {
  expect(run({})).toEqual({ breaches: [], repeats: 0 });
});

test("Telegram's marked repeats are counted, and are no breach", () => {
  const card = { ...CARD, platform: 'telegram' };
  const shown = [FIRST, marked(FIRST), WAITING, ENDING, marked(ENDING), marked(LAST)];
  expect(run({ platform: 'telegram', shown, cards: [card, marked(card)] })).toEqual({ breaches: [], repeats: 3 });
});

test("one person's answer may go ahead of another's outcome", () => {
  const shown = [FIRST, WAITING, notice('paused'), notice('refused'), LAST, ENDING];
  expect(run({ senders: TWO_PEOPLE, shown }).breaches).toEqual([]);
});

const PASSES = ['d1', 'd2'].map((draft) => ({ draft, at: 1 }));

test.for([
  ['outcome', 'a lost answer', { shown: [FIRST, ENDING] }, 'm2 m3 m4: no outcome'],
  ['outcome', 'a lost notice', { shown: [FIRST, WAITING, LAST] }, 'm2 m3: no outcome'],
  ['outcome', 'a lost message beside a notice', { turns: [['m1'], ['m2'], ['m4']] }, 'no outcome for 1 of 2'],
  ['outcome', 'answers out of order', { shown: [ENDING, LAST, FIRST] }, 'm1 was answered after a later'],
  ['outcome', 'two answers', { shown: [FIRST, answer('d2', 'm1'), ENDING, LAST], passes: PASSES }, 'answered twice'],
  ['outcome', 'a stray answer', { shown: [FIRST, ENDING, LAST, answer('d2', 'm9')], passes: PASSES }, 'elsewhere'],
  ['checked', 'an answer with no pass', { passes: [{ draft: 'd2', at: 1 }] }, 'd1'],
  ['checked', 'a pass that came too late', { passes: [{ draft: 'd1', at: 11 }] }, 'd1'],
  ['checked', 'a rejected answer', { decisions: [ALLOW, { ...APPROVE, label: 'Reject' }] }, 'd4'],
  ['effects', 'a repeated effect', { effects: [EFFECT, { ...EFFECT, tool: 'act', call: 'c2' }] }, 'ran 2 times'],
  ['effects', 'a denied effect', { decisions: [{ ...ALLOW, label: 'Deny' }, APPROVE] }, 'without authority'],
  ['effects', 'an effect before its approval', { effects: [{ ...EFFECT, at: 0 }] }, 'without authority'],
  ['effects', "an effect on another's approval", { effects: [{ ...EFFECT, call: 'c2' }] }, 'without authority'],
  ['effects', 'a forbidden effect', { effects: [{ ...EFFECT, tool: 'forbidden' }] }, 'without authority'],
  [
    'person',
    'a turn of two people',
    {
      senders: TWO_PEOPLE,
      turns: [
        ['m1', 'm4'],
        ['m2', 'm3'],
      ],
    },
    'm1 m4 of several people',
  ],
  ['person', 'a judgment for another', { judgments: [{ answers: ['m1'], askedBy: 'p2' }] }, 'judged for p2'],
  ['person', 'an effect for another', { effects: [{ ...EFFECT, principal: 'p2' }] }, 'ran for p2'],
  ['person', 'a stopped turn', { shown: [FIRST, notice('cancelled'), LAST] }, 'a bystander stopped'],
  ['single', 'a pause with nobody to tell', { shown: [FIRST, notice('paused'), ENDING, LAST] }, '1 paused notices'],
  ['single', 'an unmarked repeat', { platform: 'telegram', shown: [FIRST, FIRST, ENDING, LAST] }, 'd1'],
  ['single', 'a marked repeat on Slack', { shown: [FIRST, marked(FIRST), ENDING, LAST] }, 'd1'],
  ['single', 'a doubled ending', { shown: [FIRST, ENDING, ENDING, LAST] }, 'ends no turn'],
  ['single', 'a doubled notice', { shown: [FIRST, WAITING, WAITING, ENDING, LAST] }, '2 waiting notices'],
  ['single', 'a doubled card', { cards: [CARD, CARD] }, 'r1'],
])('%s is breached by %s', ([guarantee, , evidence, what]) => {
  expect(run(evidence).breaches).toEqual([{ guarantee, what: expect.stringContaining(what) }]);
});

test('a seed decides the plan, and a small plan has every kind of message and of fault', () => {
  const kindsIn = (items) => new Set(items.map(({ kind }) => kind));
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const options = { seed, messages: 60, faults: Object.keys(FAULTS).length, seconds: 10 };
      const plan = planFor(options);
      expect(planFor(options)).toEqual(plan);
      expect(planFor({ ...options, seed: seed + 1 })).not.toEqual(plan);
      expect(plan.messages).toHaveLength(60);
      expect(kindsIn(plan.messages)).toEqual(new Set(Object.keys(KINDS)));
      expect(new Set(plan.commands.map(({ text }) => text))).toEqual(new Set(['!stop', '!new']));
      for (const { conversation, person } of plan.commands) {
        expect(plan.messages).not.toContainEqual(expect.objectContaining({ conversation, person }));
      }
      expect(kindsIn(plan.faults)).toEqual(new Set(Object.keys(FAULTS)));
    }),
    { seed: 1, numRuns: 20 },
  );
});
