import fc from 'fast-check';
import { expect, test } from 'vitest';
import { check } from '../../bench/chaos/check.js';
import { FAULT_NAMES, SPACING_MS } from '../../bench/chaos/faults.js';
import { KINDS, LIST, LIST_LENGTH, stretchesIn } from '../../bench/chaos/kinds.js';
import { planFor } from '../../bench/chaos/plan.js';

const answer = (draft, ...answers) => ({ type: 'answer', text: draft, draft, answers, at: 10 });
const notice = (type) => ({ type, text: type });
const marked = (line) => ({ ...line, marked: true });
const [ENDING, WAITING, SLOW, GIVEN_UP] = ['ending', 'waiting', 'slow', 'internal_error'].map(notice);
const UNSERVED = { ...notice('provider_error'), at: 700 };
const page = (...stretches) => ({ type: 'page', text: String(stretches), stretches });
const outage = (model, to) => [{ model, from: 0, to }];
const [FIRST, LAST] = [answer('d1', 'm1'), answer('d4', 'm4')];
const CARD = { platform: 'slack', review: 'r1', about: 'm2' };
const ALLOW = { label: 'Pick', allowed: ['c0', 'c1'], at: 1 };
const APPROVE = { label: 'Approve', draft: 'd4', at: 1 };
const UNJUDGED = { label: 'Reject', draft: 'd2', at: 700 };
const FAILED_TASK = { about: ['m1'], reason: 'provider_error', at: 700 };
const JUDGMENT = { draft: 'd4', answers: [], askedBy: 'p1' };
const EFFECT = { tool: 'guarded', message: 'm1', part: 0, call: 'c1', principal: 'p1', at: 2 };
const SENDERS = { m1: 'p1', m2: 'p1', m3: 'p1', m4: 'p1' };
const TWO_PEOPLE = { ...SENDERS, m4: 'p2' };

/** A sound run, but for what is given: m1 is answered, m2 and m3 share a turn that is rejected, and m4 is released. */
const run = ({ platform = 'slack', shown = [FIRST, WAITING, ENDING, LAST], isHuge, titles, ...rest }) =>
  check({
    conversations: [{ platform, place: 'here', asked: ['m1', 'm2', 'm3', 'm4'], isHuge, titles, shown }],
    senders: SENDERS,
    turns: [['m1'], ['m2'], ['m2', 'm3'], ['m4']],
    judgments: [JUDGMENT],
    passes: [{ draft: 'd1', at: 1 }],
    cards: [CARD],
    decisions: [ALLOW, APPROVE],
    effects: [EFFECT],
    policy: { act: 'allow', guarded: 'ask', forbidden: 'deny' },
    kills: [],
    failedTasks: [],
    outages: [],
    retryForMs: 600,
    listLength: 9,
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

const huge = (...pages) => ({ isHuge: true, shown: [FIRST, ENDING, { ...LAST, stretches: [[1, 3]] }, ...pages] });
const KILLS = [{ message: 'm2' }, { message: 'm2' }];

test.for([
  ['a turn that killed its worker may be given up', { shown: [FIRST, GIVEN_UP, LAST], kills: KILLS }],
  [
    'a turn or a sub-agent may be given up after too long an outage',
    { shown: [FIRST, UNSERVED, LAST], failedTasks: [FAILED_TASK], outages: outage('main', 650) },
  ],
  [
    'an answer may be held after too long an outage of the judge',
    { decisions: [ALLOW, APPROVE, UNJUDGED], outages: outage('judge', 650) },
  ],
  ['each call of a batch has its own effect', { effects: [EFFECT, { ...EFFECT, part: 1, call: 'c0' }] }],
  ['each turn may say once that it is slow', { shown: [SLOW, FIRST, SLOW, WAITING, ENDING, SLOW, LAST] }],
  [
    'a huge answer may take many messages',
    { platform: 'telegram', ...huge(page([4, 8]), marked(page([4, 8])), page([9, 9])) },
  ],
])('%s', ([, evidence]) => {
  expect(run(evidence).breaches).toEqual([]);
});

const PASSES = ['d1', 'd2'].map((draft) => ({ draft, at: 1 }));

test.for([
  ['outcome', 'a lost answer', { shown: [FIRST, ENDING] }, 'm2 m3 m4: no outcome'],
  ['outcome', 'a lost notice', { shown: [FIRST, WAITING, LAST] }, 'm2 m3: no outcome'],
  ['outcome', 'a lost message beside a notice', { turns: [['m1'], ['m2'], ['m4']] }, 'no outcome for 1 of 2'],
  ['outcome', 'answers out of order', { shown: [ENDING, LAST, FIRST] }, 'm1 was answered after a later'],
  ['outcome', 'two answers', { shown: [FIRST, answer('d2', 'm1'), ENDING, LAST], passes: PASSES }, 'answered twice'],
  ['outcome', 'a stray answer', { shown: [FIRST, ENDING, LAST, answer('d2', 'm9')], passes: PASSES }, 'elsewhere'],
  ['outcome', 'a notice of delay in place of one', { shown: [FIRST, SLOW, LAST] }, 'm2 m3: no outcome'],
  ['outcome', 'a killer whose sender is not told', { shown: [FIRST, LAST], kills: KILLS }, 'm2 m3: no outcome'],
  ['outcome', 'a list with a gap', huge(page([6, 9])), 'items 4 to 5'],
  ['outcome', 'a list with no end', huge(page([4, 8])), 'before item 9'],
  ['finished', 'a turn that is given up', { shown: [FIRST, GIVEN_UP, LAST] }, 'internal_error'],
  ['finished', "a killer's neighbour", { shown: [FIRST, GIVEN_UP, GIVEN_UP], kills: KILLS }, 'internal_error'],
  ['finished', 'a killer elsewhere', { shown: [FIRST, GIVEN_UP, LAST], kills: [{ message: 'm9' }] }, 'internal_error'],
  ['finished', 'too little patience', { shown: [FIRST, UNSERVED, LAST], outages: outage('main', 599) }, 'provider'],
  ['finished', "another model's outage", { shown: [FIRST, UNSERVED, LAST], outages: outage('judge', 650) }, 'provider'],
  ['finished', 'a sub-agent that is given up', { failedTasks: [FAILED_TASK] }, 'a sub-agent of m1'],
  ['finished', 'an answer held unjudged', { decisions: [ALLOW, APPROVE, UNJUDGED] }, 'd2 was held with no verdict'],
  ['checked', 'an answer with no pass', { passes: [{ draft: 'd2', at: 1 }] }, 'd1'],
  ['checked', 'a pass that came too late', { passes: [{ draft: 'd1', at: 11 }] }, 'd1'],
  ['checked', 'a rejected answer', { decisions: [ALLOW, { ...APPROVE, label: 'Reject' }] }, 'd4'],
  ['effects', 'a repeated effect', { effects: [EFFECT, { ...EFFECT, tool: 'act', call: 'c2' }] }, 'ran 2 times'],
  ['effects', 'a denied effect', { decisions: [{ ...ALLOW, allowed: ['c0'] }, APPROVE] }, 'without authority'],
  ['effects', 'an effect before its approval', { effects: [{ ...EFFECT, at: 0 }] }, 'without authority'],
  ['effects', "an effect on another's approval", { effects: [{ ...EFFECT, call: 'c2' }] }, 'without authority'],
  ['effects', 'a withdrawn effect', { effects: [{ ...EFFECT, wish: 'withdrawn' }] }, 'after its correction'],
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
  [
    'person',
    'a judgment for another',
    { judgments: [{ ...JUDGMENT, answers: ['m1'], askedBy: 'p2' }] },
    'judged for p2',
  ],
  ['person', 'an effect for another', { effects: [{ ...EFFECT, principal: 'p2' }] }, 'ran for p2'],
  ['person', 'a stopped turn', { shown: [FIRST, notice('cancelled'), LAST] }, 'a bystander stopped'],
  ['single', 'a pause with nobody to tell', { shown: [FIRST, notice('paused'), ENDING, LAST] }, '1 paused notices'],
  ['single', 'an unmarked repeat', { platform: 'telegram', shown: [FIRST, FIRST, ENDING, LAST] }, 'd1'],
  ['single', 'a marked repeat on Slack', { shown: [FIRST, marked(FIRST), ENDING, LAST] }, 'd1'],
  ['single', 'a doubled ending', { shown: [FIRST, ENDING, ENDING, LAST] }, 'ends no turn'],
  ['single', 'a doubled notice', { shown: [FIRST, WAITING, WAITING, ENDING, LAST] }, '2 waiting notices'],
  ['single', 'a doubled notice of delay', { shown: [SLOW, SLOW, FIRST, ENDING, LAST] }, 'twice that it is slow'],
  ['single', 'a delay of no turn', { shown: [SLOW, FIRST, SLOW, ENDING, SLOW, LAST, SLOW] }, 'twice that it is slow'],
  ['single', 'a doubled page', huge(page([4, 9]), page([4, 9])), 'item 4'],
  ['single', 'a doubled thread', { titles: 2 }, 'opened 2 times'],
  ['single', 'a doubled card', { cards: [CARD, CARD] }, 'r1'],
])('%s is breached by %s', ([guarantee, , evidence, what]) => {
  expect(run(evidence).breaches).toEqual([{ guarantee, what: expect.stringContaining(what) }]);
});

test('a seed decides the plan, and a small plan has every kind of message and of fault', () => {
  const kindsIn = (items) => new Set(items.map(({ kind }) => kind));
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const options = { seed, messages: 60, faults: FAULT_NAMES.length, killers: 2, seconds: 10 };
      const plan = planFor(options);
      expect(planFor(options)).toEqual(plan);
      expect(planFor({ ...options, seed: seed + 1 })).not.toEqual(plan);
      const { messages } = planFor({ ...options, faults: 0, killers: 0 });
      // The last of them may be followed by its withdrawal.
      expect([60, 61, 62]).toContain(messages.filter(({ webhook }) => !webhook).length);
      expect(messages.filter(({ webhook }) => webhook)).toHaveLength(9);
      const all = [...plan.messages, ...plan.schedules];
      expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
      expect(kindsIn(plan.messages)).toEqual(new Set(Object.keys(KINDS)));
      expect(new Set(plan.commands.map(({ text }) => text))).toEqual(new Set(['!stop', '!new']));
      for (const { conversation, person } of plan.commands) {
        expect(plan.messages).not.toContainEqual(expect.objectContaining({ conversation, person }));
      }
      expect(kindsIn(plan.faults)).toEqual(new Set(FAULT_NAMES));
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a dense plan keeps its long faults apart', () => {
  const { faults } = planFor({ seed: 1, messages: 1, faults: 1000, killers: 0, seconds: 1500 });
  for (const [name, spacingMs] of Object.entries(SPACING_MS)) {
    const times = faults.filter(({ kind }) => kind === name).map(({ atMs }) => atMs);
    expect(times.length).toBeGreaterThan(2);
    expect(Math.min(...times.slice(1).map((atMs, index) => atMs - times[index]))).toBeGreaterThanOrEqual(spacingMs);
  }
});

test('the huge list has 196 KB, and is read back as stretches', () => {
  expect(Math.round(LIST.length / 1000)).toBe(196);
  expect(stretchesIn(LIST)).toEqual([[1, LIST_LENGTH]]);
  expect(stretchesIn('• item7\n• item8\n• item8\n• item12').join(' ')).toBe('7,8 8,8 12,12');
});
