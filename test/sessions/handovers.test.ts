import { expect, test } from 'vitest';
import { factsOf } from '../../libs/sessions/facts.js';
import { nextAction } from '../../libs/sessions/next-action.js';

// What a session does next where one person has several turns open: handovers, and unasked answers that are held.

const asker = { person: { id: 'a' }, address: { platform: 'slack' } };
const row = (kind, ready = true) => ({ kind: 'message', ready, body: { asker, trigger: { kind } } });
const turn = (more) => ({ id: 't', principal: 'slack:a', holdsUpAsker: true, phase: 'held', reviewId: 'r', ...more });
const handedOver = (decision?) => turn({ holdsUpAsker: false, decision });
const paused = turn({ phase: 'waiting', waiting: { for: 'approval', reviewId: 'r' }, isOver: false });
const next = (turns, inbox) => nextAction({ damaged: false, attempts: 1, turns, inbox });

test.for([
  ['a handover goes ahead of earlier messages', [], [row('chat'), row('handover')], { do: 'hand_over' }],
  ["it waits for no held answer of its asker's", [turn()], [row('handover')], { do: 'hand_over' }],
  ['nor for a paused turn', [paused], [row('handover')], { do: 'hand_over' }],
  ['but for its files', [], [row('handover', false)], { do: 'rest', keptWaiting: [] }],
  ['its asker is answered meanwhile', [handedOver()], [row('chat')], { do: 'run' }],
  [
    "a reviewer's answer is sent in their name, even while a turn is paused",
    [paused, handedOver({ action: 'answer', input: 'Friday', by: { name: 'the desk' } })],
    [],
    { do: 'relay', text: 'Friday', author: 'the desk' },
  ],
  ['a closed question ends', [handedOver({ action: 'reject' })], [], { do: 'reject', expired: false }],
  ['as does an expired one', [handedOver({ action: 'expire' })], [], { do: 'reject', expired: true }],
])('%s', ([, turns, inbox, expected]) => {
  expect(next(turns, inbox)).toMatchObject(expected);
});

test("a decision on one held answer is not forgotten when the same person's other turn has just been held", () => {
  const held = (id) => ({
    opening: {
      id,
      principal: { kind: 'person', platform: 'slack', id: 'a' },
      trigger: { kind: 'chat', unasked: true },
    },
    progress: { waiting: { for: 'release', reviewId: id } },
  });
  const draft = { state: { turns: [held('new'), held('old')] } };
  const old = { expiresAt: new Date(), decision: { action: 'rejudge' }, item: { subject: { kind: 'answer' } } };
  const { turns } = factsOf({ inbox: () => [] }, draft, new Map([['old', old]]), 'slack:a');
  expect(turns.map(({ principal }) => principal)).toEqual(['slack:a', 'slack:a']);
  expect(next(turns, [])).toMatchObject({ do: 'run', start: { from: 'judgment', turnId: 'old' } });
});
