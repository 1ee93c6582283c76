import { expect, test } from 'vitest';
import { planStop } from '../../libs/admission/stop.js';

test.for([
  ['stop', 'a', '', 'ab', 'a'],
  ['stop', 'c', '', 'ab', ''],
  ['stop', 'r', 'a', 'ab', 'a'],
  ['stop', 'r', 'ab', 'ab', 'ab'],
  ['stop', 'r', 'ab', 'arb', 'r'],
  ['new', 'a', '', 'ab', 'a'],
  ['new', 'r', 'ab', 'arb', 'arb'],
  ['new', 'r', 'a', 'arb', 'r'],
])('/%s from %s, who reviews "%s", with work for "%s", ends "%s"', ([name, principal, reviewed, people, ended]) => {
  const work = [...people].map((id) => ({ principal: id, asker: id }));
  const { ends, leaves } = planStop(name, work, { principal, reviews: (asker) => reviewed.includes(asker) });
  expect(ends.map((each) => each.principal).join('')).toBe(ended);
  expect(ends.length + leaves.length).toBe(work.length);
});
