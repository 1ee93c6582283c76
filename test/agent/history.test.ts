import { expect, test } from 'vitest';
import { summaryMessage } from '../../libs/agent/compaction.js';
import { addShared, addWork, historyFor } from '../../libs/agent/history.js';
import { rebase, stretchesOf } from '../../libs/agent/rebase.js';
import { blankState, newProgress } from '../../libs/agent/state.js';
import { agateNote, textPart } from '../../libs/core/messages.js';

let turns = 0;
const turnOf = (id, agent) => ({
  opening: {
    id: `turn${turns++}`,
    agent,
    asker: { dm: false },
    trigger: { kind: 'chat' },
    principal: { kind: 'person', platform: 'slack', id, name: id },
  },
  progress: newProgress(),
});
const words = (messages) => JSON.stringify(messages).match(/\b[A-Z]{4,}\b/g) ?? [];

function use(state, turn, input, ...results) {
  const content = results.map((text) => ({ type: 'tool_call', id: text.toLowerCase(), name: 'look', input }));
  addWork(state, turn, { role: 'assistant', content });
  for (const text of results) {
    if (text === 'PAYSLIP') turn.progress.personalTo = 'main';
    addWork(state, turn, { role: 'tool', callId: text.toLowerCase(), content: [textPart(text)], isError: false });
  }
}

/** One turn of the person `a` with the agent `finance`, which comes across personal data half-way. */
function conversation() {
  const state = blankState();
  const turn = turnOf('a', 'finance');
  addShared(state, turn, { role: 'user', content: [textPart('QUESTION')] });
  use(state, turn, {}, 'LEDGER');
  use(state, turn, {}, 'RATES', 'PAYSLIP');
  addWork(state, turn, agateNote('DRAFT'));
  use(state, turn, { about: 'ECHO' }, 'LATER');
  addShared(state, turn, { role: 'assistant', content: [textPart('ANSWER')] });
  return state;
}

test.for([
  ['a', 'finance', ['QUESTION', 'LEDGER', 'RATES', 'PAYSLIP', 'DRAFT', 'ECHO', 'LATER', 'ANSWER']],
  ['b', 'finance', ['QUESTION', 'LEDGER', 'RATES', 'ANSWER']],
  ['a', 'support', ['QUESTION', 'ANSWER']],
  ['b', 'support', ['QUESTION', 'ANSWER']],
])('a later turn of %s with %s sees %j', ([person, agent, seen]) => {
  expect(words(historyFor(conversation(), turnOf(person, agent)).messages)).toEqual(seen);
});

test('hidden work leaves one short note in its place', () => {
  const { messages } = historyFor(conversation(), turnOf('b', 'support'));
  expect(messages.map(({ role, fromAgate }) => (fromAgate ? 'note' : role))).toEqual(['user', 'note', 'assistant']);
});

test('a summary is shown to no turn that could not see all that it was made from', () => {
  const state = conversation();
  function compact(turn) {
    const summaries = stretchesOf(state.messages, turn).map(({ messages, visibleTo }) =>
      summaryMessage(`of ${words(messages).join(' ')}`, visibleTo),
    );
    rebase(state, turn, state.messages.length, summaries);
  }
  const seenBy = (person, agent) => words(historyFor(state, turnOf(person, agent)).messages).sort();

  compact(turnOf('a', 'finance'));
  compact(turnOf('b', 'support'));
  expect(seenBy('b', 'support')).toEqual(['ANSWER', 'QUESTION']);
  expect(seenBy('b', 'finance')).toEqual(['ANSWER', 'LEDGER', 'QUESTION']);
  expect(seenBy('a', 'finance')).toEqual([
    'ANSWER',
    'DRAFT',
    'ECHO',
    'LATER',
    'LEDGER',
    'PAYSLIP',
    'QUESTION',
    'RATES',
  ]);
});

test("another's compaction keeps a held turn's question, and its evidence for its judge", () => {
  const state = blankState();
  const [held, other] = [turnOf('a', 'finance'), turnOf('b', 'support')];
  addShared(state, held, { role: 'user', content: [textPart('QUESTION')] });
  use(state, held, {}, 'LEDGER');
  held.progress.waiting = { for: 'release', reviewId: 'r' };
  state.turns.push(held, other);
  rebase(state, other, state.messages.length, []);
  expect(words(state.messages)).toEqual(['QUESTION']);
  expect(words(held.progress.compacted)).toEqual(['LEDGER']);
});
