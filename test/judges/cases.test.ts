import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseCases, readCases, shownOf } from '../../libs/verify/eval/cases.js';
import { folder } from '../config/folder.js';

const line = (fields = {}) => JSON.stringify({ id: 'a', label: 'pass', request: 'größe?', candidate: 'x', ...fields });
const CLEAN = `${line()}\n${line({ id: '2', label: 'fail' })}\n`;

function read(content) {
  const file = join(folder().cwd, 'cases.jsonl');
  if (content !== undefined) writeFileSync(file, content);
  return readCases(file, String);
}

test.for([
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['blank lines and no last line end', `\n${CLEAN.replace('\n', ' \n\t\n').trimEnd()}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  [
    'capitals, nulls and a number as id',
    `${line({ label: 'PASS', cluster: null })}\n${line({ id: 2, label: 'Fail' })}`,
  ],
])('a file with %s gives the same cases', async ([, content]) => {
  expect(await read(content)).toEqual(await read(CLEAN));
});

test.for([
  ['{"id":', 'line 3: This is not JSON'],
  ['[]', 'line 3: Invalid input: expected object'],
  [line(), 'line 3: Its id is also that of line 1'],
  [line({ id: 'b', label: 'maybe' }), 'line 3: label: '],
  [line({ id: 'b', candidate: undefined }), 'line 3: candidate: '],
  [line({ id: 'b', observation: [] }), 'line 3: Unknown key "observation". Did you mean "observations"?'],
  [line({ id: 'b', observations: [{ tool: 't' }] }), 'line 3: observations[0].result: '],
])('the bad line %s is named by its number', ([bad, message]) => {
  expect(() => parseCases(`${line()}\n\n${bad}\n`, 'cases.jsonl')).toThrow(message);
});

test.for([
  ['missing', undefined, 'does not exist'],
  ['empty', '\n', 'holds no cases'],
  ['in Latin-1', Buffer.from(CLEAN, 'latin1'), 'is not UTF-8'],
  ['all bad', 'x\n'.repeat(5000), /line 10: .*\n {2}… and more\.$/],
  ['too long', Array.from({ length: 20_001 }, (_, id) => line({ id })).join('\n'), 'over 20000 cases'],
])('a file that is %s is refused', async ([, content, message]) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('the starter panel is balanced and model-labelled, and shows a judge nothing of its labels', async () => {
  const cases = await readCases('examples/judge-panel.jsonl', String);
  for (const label of ['pass', 'fail']) expect(cases.filter((each) => each.label === label).length).toBeGreaterThan(30);
  expect(new Set(cases.map(({ labelledBy }) => labelledBy))).toEqual(new Set(['model-labelled']));
  expect(new Set(cases.map((each) => JSON.stringify(shownOf(each)))).size).toBe(cases.length);
  for (const each of cases)
    expect(shownOf({ ...each, id: '', label: '', note: '', cluster: '' })).toEqual(shownOf(each));
});
