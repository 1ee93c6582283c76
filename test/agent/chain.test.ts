import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BrokenChain, ORIGIN, restore, seal } from '../../libs/agent/chain.js';
import { forgetHistory } from '../../libs/agent/history.js';
import { rebase } from '../../libs/agent/rebase.js';
import { blankState, newProgress } from '../../libs/agent/state.js';
import { sha256 } from '../../libs/core/ids.js';
import { agateNote } from '../../libs/core/messages.js';
import { message } from './histories.js';

const CHANGES = {
  append: (state, { added }) => state.messages.push(added),
  open: (state, { n }) => state.turns.push({ opening: { id: `${n}`, request: `${n}` }, progress: newProgress() }),
  spend: (state, { n }) => state.turns.length > 0 && state.turns[n % state.turns.length].progress.used.rounds++,
  close: (state, { n }) => state.turns.splice(n % state.turns.length, 1),
  plain: (state) => (state.plainBefore = state.messages.length),
  compact: (state) =>
    state.turns[0] && rebase(state, state.turns[0], state.messages.length >> 1, [agateNote('summary')]),
  reset: forgetHistory,
};
const change = fc.record({
  kind: fc.constantFrom('append', 'append', 'open', ...Object.keys(CHANGES)),
  added: message,
});
const commits = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 3, maxLength: 12 });

/** Changes one state in place, as a turn does, and seals it after each group of changes. */
function chainOf(groups) {
  const state = blankState();
  const links = [];
  let n = 0;
  for (const group of groups) {
    for (const { kind, added } of group) CHANGES[kind](state, { added, n: n++ });
    const sealed = seal(links.at(-1)?.head ?? ORIGIN, state);
    if (sealed) links.push(sealed);
  }
  return { state, links, checkpoints: links.map(({ checkpoint }) => checkpoint) };
}

test('what was sealed is restored: from the start, from the last base, and from any known head', () => {
  const property = fc.property(commits, (groups) => {
    const { state, links, checkpoints } = chainOf(groups);
    const whole = restore(ORIGIN, checkpoints);
    expect(whole.state).toEqual(state);
    expect(JSON.stringify(whole.state.messages)).toBe(JSON.stringify(state.messages));
    expect(seal(whole, state)).toBeUndefined();
    expect(restore(ORIGIN, checkpoints.slice(links.findLastIndex(({ isBase }) => isBase)))).toEqual(whole);
    for (const [position, { head }] of links.entries()) {
      expect(restore(head, checkpoints.slice(position + 1))).toEqual(whole);
      expect(head).toEqual(restore(ORIGIN, checkpoints.slice(0, position + 1)));
    }
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

const forged = ({ seq, body }) => ({ seq, body: `${body} `, hash: sha256(`${body} `) });

test.for([
  ['edited', (chain, at) => chain.with(at, { ...chain[at], body: chain[at].body.replace('append', 'appenD') })],
  ['edited and hashed again', (chain, at) => chain.with(at, forged(chain[at]))],
  ['removed', (chain, at) => chain.toSpliced(at, 1)],
  ['repeated', (chain, at) => chain.toSpliced(at, 0, chain[at])],
  ['swapped with the next', (chain, at) => chain.toSpliced(at, 2, chain[at + 1], chain[at])],
])('a checkpoint that is %s in the middle of a chain is found out', ([, tamper]) => {
  const property = fc.property(commits, fc.nat(), (groups, pick) => {
    const { checkpoints } = chainOf(groups);
    fc.pre(checkpoints.length >= 3);
    expect(() => restore(ORIGIN, tamper(checkpoints, 1 + (pick % (checkpoints.length - 2))))).toThrow(BrokenChain);
  });
  fc.assert(property, { seed: 3 });
});

test("a checkpoint's size does not depend on the length of the history", () => {
  const { checkpoints } = chainOf(Array(500).fill([{ kind: 'append', added: agateNote('hello') }]));
  expect(checkpoints.at(-1).body).toHaveLength(checkpoints[1].body.length);
});

test('a checkpoint repeats nothing of a turn that has not moved on', () => {
  const { checkpoints } = chainOf([[{ kind: 'open' }], [{ kind: 'append', added: agateNote('hello') }]]);
  expect(JSON.parse(checkpoints[1].body).turns).toEqual([{ id: '0' }]);
});
