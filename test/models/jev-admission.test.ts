import fc from 'fast-check';
import { expect, test } from 'vitest';
import { admit, choiceAnswer, noulAnswer, scoreAnswer } from '../../libs/models/jev/admission.js';
import { choice, score } from '../../libs/models/jev/questions.js';

const PICK = choice('Which?', { x: 'one', y: 'another' });
const RANK = score('How good?', ['low', 'mid', 'high']);
const GOOD = {
  a: { type: 'choice', choice: 'x', confidence: 0.8, probabilities: { x: 0.9, y: 0.1 } },
  b: { type: 'noul', noul: 0.2 },
  c: {
    type: 'score',
    score: 1.3,
    confidence: 0.4,
    legend: { 0: 'low', 1: 'mid', 2: 'high' },
    probabilities: { 0: 0.2, 1: 0.3, 2: 0.5 },
  },
};
const reply = (answers) => JSON.stringify({ model: 'jev-1.13.0', answers });
const changed = (name, fields) => reply({ ...GOOD, [name]: { ...GOOD[name], ...fields } });
const read = (raw, tolerance?) => admit(raw, { a: choiceAnswer(PICK, tolerance), b: noulAnswer, c: scoreAnswer(RANK) });

test('a Choice, a Noul and a Score are admitted together', () => {
  expect(read(reply(GOOD))).toEqual({ answers: GOOD });
});

test.for([
  ['a tie', { x: 0.5, y: 0.5 }],
  ['certainty', { x: 1, y: 0 }],
  ['a sum 1e-5 over', { x: 0.9, y: 0.10001 }],
  ['a sum 1e-5 under', { x: 0.9, y: 0.09999 }],
])('%s is admitted', ([, probabilities]) => {
  expect(read(changed('a', { probabilities })).answers.a.probabilities).toEqual(probabilities);
});

test.for([
  ['a page of HTML', '<html>', 'not JSON'],
  ['null', 'null', 'keys'],
  ['no model', JSON.stringify({ answers: GOOD }), 'keys'],
  ['a missing answer', reply({ ...GOOD, b: undefined }), 'keys'],
  ['an answer that was not asked for', reply({ ...GOOD, d: GOOD.b }), 'keys'],
  ['another type', changed('a', { type: 'noul' }), 'types'],
  ['an unknown choice', changed('a', { choice: 'X' }), 'types'],
  ['no confidence', changed('a', { confidence: undefined }), 'types'],
  ['a missing option', changed('a', { probabilities: { x: 1 } }), 'keys'],
  ['an extra option', changed('a', { probabilities: { x: 0.9, y: 0.1, z: 0 } }), 'keys'],
  ['a probability as text', changed('a', { probabilities: { x: '0.9', y: 0.1 } }), 'types'],
  ['probabilities out of range', changed('a', { probabilities: { x: 1.1, y: -0.1 } }), 'ranges'],
  ['a sum 2e-5 over', changed('a', { probabilities: { x: 0.9, y: 0.10002 } }), 'sum to 1'],
  ['a sum of 0.99', changed('a', { probabilities: { x: 0.9, y: 0.09 } }), 'sum to 1'],
  ['a choice that is not the likeliest', changed('a', { choice: 'y' }), 'highest'],
  ['a Noul over 1', changed('b', { noul: 1.01 }), 'ranges'],
  ['a Noul as a boolean', changed('b', { noul: true }), 'types'],
  ['a score that is not the expected level', changed('c', { score: 2 }), 'expected value'],
  ['a legend in another order', changed('c', { legend: { 0: 'high', 1: 'mid', 2: 'low' } }), 'legend'],
  ['a missing level', changed('c', { probabilities: { 0: 0.35, 2: 0.65 } }), 'keys'],
])('%s is refused', ([, raw, why]) => {
  expect(read(raw)).toEqual({ problem: expect.stringContaining(why) });
});

test('a wider tolerance forgives a rounded sum, and not a wrong choice', () => {
  const probabilities = { x: 0.9, y: 0.09 };
  expect(read(changed('a', { probabilities }), 0.02)).toHaveProperty('answers');
  expect(read(changed('a', { probabilities, choice: 'y' }), 0.02)).toHaveProperty('problem');
});

test('a Choice is admitted exactly when it is the likeliest of a distribution that sums to 1', () => {
  // In millionths, so that the expected result is worked out in whole numbers.
  const cuts = fc.array(fc.integer({ min: 0, max: 1e6 }), { minLength: 1, maxLength: 6 });
  const property = fc.property(cuts, fc.integer({ min: -20, max: 20 }), fc.nat(), (inner, excess, pick) => {
    const edges = [0, ...inner.toSorted((a, b) => a - b), 1e6 + excess];
    const parts = edges.slice(1).map((edge, at) => edge - edges[at]);
    const picked = pick % parts.length;
    const keyed = (value) => Object.fromEntries(parts.map((part, at) => [`o${at}`, value(part)]));
    const a = { ...GOOD.a, choice: `o${picked}`, probabilities: keyed((part) => part / 1e6) };
    const isSound = Math.abs(excess) <= 10 && parts.every((part) => part >= 0 && part <= Math.min(1e6, parts[picked]));
    expect('answers' in admit(reply({ a }), { a: choiceAnswer(choice('?', keyed(String))) })).toBe(isSound);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('any other JSON in the place of an answer is refused, and never throws', () => {
  const property = fc.property(fc.constantFrom('a', 'b', 'c'), fc.jsonValue(), (name, value) => {
    expect(read(reply({ ...GOOD, [name]: value }))).toHaveProperty('problem');
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test('a question outside the limits of the API cannot be built', () => {
  expect(() => choice('?', { only: '' })).toThrow('2 to 255 options');
  expect(() => score('?', Array(11).fill(''))).toThrow('2 to 10 levels');
});
