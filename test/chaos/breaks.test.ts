import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BREAKS } from '../../bench/chaos/breaks.js';
import { GUARANTEES } from '../../bench/chaos/check.js';

test('every guarantee has a break, and each still fits the code', () => {
  const breaks = Object.values(BREAKS);
  expect(new Set(breaks.map(({ guarantee }) => guarantee))).toEqual(new Set(Object.keys(GUARANTEES)));
  for (const { file, from } of breaks) expect(readFileSync(`dist/${file}`, 'utf8').split(from), from).toHaveLength(2);
});
