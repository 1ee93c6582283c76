import { afterAll, beforeAll, expect, test, vi } from 'vitest';

const listeners = [];

beforeAll(async () => {
  vi.stubGlobal('addEventListener', (type, listener) => listeners.push({ type, listener }));
  vi.stubGlobal('document', new EventTarget());
  await import('../../apps/console/assets/keys.js');
});
afterAll(() => vi.unstubAllGlobals());

const SUMMARY = { closest: (selector) => (selector === '.choices summary' ? SUMMARY : null) };
const ELSEWHERE = { closest: () => null };

/** Makes the `detail`th click of a run, and gives those of its events that were cancelled. */
const click = (target, detail) =>
  ['mousedown', 'click'].filter((type) => {
    const event = { target, detail, preventDefault: vi.fn(), stopPropagation: vi.fn() };
    for (const each of listeners) if (each.type === type) each.listener(event);
    return event.preventDefault.mock.calls.length > 0 && event.stopPropagation.mock.calls.length > 0;
  });

test.for([
  ['another box', SUMMARY],
  ['anything else', ELSEWHERE],
])('the rest of a double click on a box neither presses nor focuses %s', ([, movedIn]) => {
  expect(click(SUMMARY, 1)).toEqual([]);
  expect(click(movedIn, 2)).toEqual(['mousedown', 'click']);
  expect(click(movedIn, 3)).toEqual(['mousedown', 'click']);
});

test('a later double click still selects a word', () => {
  click(SUMMARY, 1);
  expect([click(ELSEWHERE, 1), click(ELSEWHERE, 2)]).toEqual([[], []]);
});
