import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupsOf, MAX_HELD_OUT, split } from '../../../libs/improve/search/split.js';

const WORDS = 'refund invoice laptop holiday parking badge printer payroll visa pension'.split(' ');
const someCases = fc
  .array(fc.tuple(fc.nat(40), fc.subarray(WORDS, { minLength: 1, maxLength: 4 })), { maxLength: 25 })
  .map((all) =>
    all.map(([session, words], at) => ({ id: `r${at}`, conversation: `s${session}`, request: words.join(' ') })),
  );
const check = (property) => fc.assert(property, { seed: 21, numRuns: 150 });

test('no held-out case shares its conversation or its request with a seen case, or with another held-out one', () =>
  check(
    fc.property(someCases, (cases) => {
      const { seen, heldOut } = split(cases);
      for (const held of heldOut) {
        const others = [...seen.flat(), ...heldOut].filter((each) => each !== held);
        expect(others.map(({ conversation }) => conversation)).not.toContain(held.conversation);
        expect(others.map(({ request }) => request)).not.toContain(held.request);
      }
      expect(seen.length + heldOut.length).toBe(groupsOf(cases).length);
    }),
  ));

test('the order of the cases does not matter', () =>
  check(fc.property(someCases, (cases) => void expect(split(cases.toReversed())).toEqual(split(cases)))));

test('a case that has been seen stays seen as others arrive', () =>
  check(
    fc.property(someCases, fc.nat(25), (cases, count) => {
      const later = split(cases).seen.flat();
      expect(later).toEqual(expect.arrayContaining(split(cases.slice(0, count)).seen.flat()));
    }),
  ));

test.for([
  ['How do I reset my VPN password?', 'how can i RESET the vpn passwords', 1],
  ['VPNのパスワードを再設定する方法は？', 'VPNのパスワードを再設定する方法を教えて', 1],
  ['How do I reset my VPN password?', 'How do I order a new laptop?', 2],
])('%s and %s make %i groups', ([a, b, count]) => {
  expect(groupsOf([a, b].map((request) => ({ id: request, conversation: request, request })))).toHaveLength(count);
});

test('of many cases, a third are seen and a bounded number held out', () => {
  const cases = Array.from({ length: 600 }, (_, at) => ({ id: `r${at}`, conversation: `s${at}`, request: `${at}` }));
  const { seen, heldOut } = split(cases);
  expect(seen.length / cases.length).toBeCloseTo(1 / 3, 1);
  expect(heldOut).toHaveLength(MAX_HELD_OUT);
});
