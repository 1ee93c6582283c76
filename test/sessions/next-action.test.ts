import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextAction } from '../../libs/sessions/next-action.js';

/**
 * Rows are written as words: `a` is a message from a, `~a` context, `a…` not yet fetched, `a!` a stop, `a@` a schedule.
 * `A` is an alert from a bot, and `A?` one that is being gathered.
 */
const inboxOf = (words) =>
  (words.match(/\S+/g) ?? []).map((word, index) => ({
    seq: index + 1,
    kind: word.startsWith('~') ? 'context' : word.endsWith('!') ? 'stop' : 'message',
    ready: !word.endsWith('…'),
    isGathering: word.endsWith('?'),
    body: {
      asker: { person: { id: /\w/.exec(word)[0].replace(/[A-Z]/, 'bot:$&') }, address: { platform: 'slack' } },
      trigger: { kind: word.endsWith('@') ? 'schedule' : 'chat' },
    },
  }));

const turn = (id, phase) => ({ id, principal: `slack:${id}`, holdsUpAsker: true, ...phase });
const running = (id) => turn(id, { phase: 'running' });
const held = (id, action?) =>
  turn(id, { phase: 'held', reviewId: 'r', answer: { text: 'draft' }, decision: action && { action, input: 'words' } });
const waiting = (id, reason, isOver = false) =>
  turn(id, {
    phase: 'waiting',
    waiting: reason === 'children' ? { for: reason } : { for: reason, reviewId: 'r' },
    isOver,
  });

function inWords(action) {
  const seqs = (rows) => rows.map(({ seq }) => seq).join(',');
  switch (action.do) {
    case 'run':
      return action.start.from === 'inbox'
        ? `begin ${seqs(action.start.rows)}`
        : `${action.start.from} ${action.start.turnId}`;
    case 'release':
      return `${action.edit ? 'edit' : 'release'} ${action.turnId}`;
    case 'reject':
      return `${action.expired ? 'expire' : 'reject'} ${action.turnId}`;
    case 'interrupt':
      return `interrupt ${seqs(action.commands)}`;
    case 'give_up':
      return `give up: ${inWords(action.action)}`;
    case 'rest':
      return ['rest', ...action.keptWaiting.map(({ row, turnId }) => `${row.seq} waits for ${turnId}`)].join(', ');
    default:
      return action.do;
  }
}

const next = (turns, inbox, more = {}) =>
  nextAction({ damaged: false, attempts: 1, turns, inbox: inboxOf(inbox), ...more });

test.for([
  ['nothing to do', [], '', 'rest'],
  ['context alone starts no turn', [], '~a ~b', 'rest'],
  ["one person's messages are one turn, with the context among them", [], '~b a ~b a ~b', 'begin 1,2,3,4'],
  ["another's message ends the turn's rows", [], 'a b a', 'begin 1'],
  ['a row that is being fetched holds back all after it', [], 'a… b', 'rest'],
  ['but not those before it', [], 'a a…', 'begin 1'],
  ['a scheduled run is alone', [], 'a@ a@', 'begin 1'],
  ["one sender's alerts are one turn, whatever comes between them", [], 'A ~a b B ~b A A?', 'begin 1,2,6,7'],
  ["and they do not come between a person's messages", [], 'a A a b', 'begin 1,3'],
  ['alerts that are being gathered start no turn', [], 'A? A?', 'rest'],
  ['and keep nobody waiting', [], 'A? a', 'begin 2'],
  ['a bot is not told why it waits', [waiting('a', 'approval')], 'A', 'rest'],
  ['a turn that was cut off goes on first', [running('a')], 'b', 'checkpoint a'],
  ['a stop comes before everything', [running('a'), held('b', 'approve')], 'a b! a!', 'interrupt 2,3'],
  ['a held answer makes its asker wait', [held('a')], 'a', 'rest, 1 waits for a'],
  ['but nobody else', [held('a')], 'a b a b', 'begin 2,4'],
  ["not even through the asker's unfetched file", [held('a')], 'a… b', 'begin 2'],
  ['an approved answer is released', [held('a', 'approve')], 'b', 'release a'],
  ['an edited one too', [held('a', 'edit')], '', 'edit a'],
  ['a rejected one is not', [held('a', 'reject')], '', 'reject a'],
  ['nor an expired one', [held('a', 'expire')], '', 'expire a'],
  ['nor a withdrawn one', [held('a', 'withdraw')], '', 'reject a'],
  ['a revision comes before new messages', [held('a', 'revise')], 'b', 'revision a'],
  ['as does another judgment', [held('b'), held('a', 'rejudge')], 'c', 'judgment a'],
  [
    'a call that awaits approval pauses everyone',
    [waiting('a', 'approval')],
    'b a',
    'rest, 1 waits for a, 2 waits for a',
  ],
  ['as does an uncertain effect', [waiting('a', 'settlement')], 'b', 'rest, 1 waits for a'],
  [
    'a release needs no model, and so goes out meanwhile',
    [held('b', 'approve'), waiting('a', 'approval')],
    '',
    'release b',
  ],
  ['a revision waits for the paused turn', [held('b', 'revise'), waiting('a', 'approval')], '', 'rest'],
  ['a wait that is over resumes its turn', [waiting('a', 'approval', true)], 'b', 'checkpoint a'],
  ['a wait for sub-agents is ordinary work, and needs no explaining', [waiting('a', 'children')], 'b', 'rest'],
])('%s', ([, turns, inbox, expected]) => {
  expect(inWords(next(turns, inbox))).toBe(expected);
});

test.for([
  [{ attempts: 5 }, [running('a')], '', 'checkpoint a'],
  [{ attempts: 6 }, [running('a')], '', 'give up: checkpoint a'],
  [{ attempts: 6 }, [held('b')], 'a', 'give up: begin 1'],
  [{ attempts: 6 }, [held('b', 'approve'), running('a')], '', 'give up: checkpoint a'],
  [{ attempts: 6 }, [held('b', 'approve')], '', 'give up: release b'],
  [{ attempts: 6 }, [held('b')], '', 'rest'],
  [{ damaged: true }, [], 'a a!', 'report_damage'],
])('with %j', ([more, turns, inbox, expected]) => {
  expect(inWords(next(turns, inbox, more))).toBe(expected);
});

test("a turn takes one principal's messages, never those of a held one, and keeps each person's order", () => {
  const word = fc.constantFrom('a', 'b', 'c', '~a', '~b', 'a…', 'c@');
  const property = fc.property(fc.array(word), fc.subarray(['a', 'b']), (words, heldOnes) => {
    const action = next(
      heldOnes.map((id) => held(id)),
      words.join(' '),
    );
    if (action.do !== 'run') return;
    const taken = action.start.rows.filter(({ kind }) => kind === 'message');
    const { id } = taken[0].body.asker.person;
    const theirs = inboxOf(words.join(' ')).filter(
      ({ kind, body }) => kind === 'message' && body.asker.person.id === id,
    );
    expect(heldOnes).not.toContain(id);
    expect(action.principal).toBe(`slack:${id}`);
    expect(taken).toEqual(theirs.slice(0, taken.length));
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});
