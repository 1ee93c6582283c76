import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folder } from './folder.js';

const CLEAN = {
  'agate.yaml': readFileSync('examples/agate.yaml', 'utf8'),
  '.env': '# Tokens\nTELEGRAM_BOT_TOKEN=7000000001:AA_a-a\nANTHROPIC_API_KEY=sk-a=\nAGATE_LOG_LEVEL=debug\n',
  'AGENT.md': '# Rôle\n\nBe brief.\n',
};

const replacing = (pattern, by) => (text) => text.replace(pattern, by);

const OF_ANY_FILE = [
  replacing(/$/gm, '  '),
  (text) => `\n\n${text}\n\n`,
  (text) => text.trimEnd(),
  replacing(/\n/g, '\r\n'),
  (text) => `\ufeff${text}`,
];

/** In the order in which they can be laid over one another. */
const HABITS = {
  'agate.yaml': [
    replacing(/\b(slack|discord|telegram):/g, (prefix) => prefix[0].toUpperCase() + prefix.slice(1)),
    replacing(/:dm/g, ':DM'),
    replacing(/\b10000\d\b/g, '"$&"'),
    replacing(/chat: (.+)/g, "chat: '$1'"),
    replacing(/\[(\w+)\]/g, '$1'),
    replacing(/^ +(- )?/gm, (indent) => indent.replace(/^ +/, '$&$&').replace('- ', '-   ')),
    replacing(/^\w+:$/gm, '$& # a “comment”\n'),
    (text) => `---\n${text}`,
    ...OF_ANY_FILE,
  ],
  '.env': [
    replacing(/^(\w+)=(.+)/gm, '$1="$2"'),
    replacing(/^(\w+)=/gm, '$1 = '),
    replacing(/^\w/gm, 'export $&'),
    replacing(/debug/, 'DEBUG'),
    replacing(/\n/g, " # it's mine\n"),
    (text) => `${text}OPENAI_API_KEY=\nOTHER_PROGRAM=1\n`,
    ...OF_ANY_FILE,
  ],
  'AGENT.md': OF_ANY_FILE,
};

test.each(Object.keys(CLEAN))('%s gives the same config however it was saved', async (file) => {
  const { load } = folder();
  const clean = await load(CLEAN);
  expect(clean).toMatchObject({ logLevel: 'debug', agents: { default: { instructions: '# Rôle\n\nBe brief.' } } });
  const holds = async (habits) => {
    const saved = habits.reduce((text, habit) => habit(text), CLEAN[file]);
    expect(await load({ [file]: saved })).toEqual(clean);
  };
  await fc.assert(fc.asyncProperty(fc.subarray(HABITS[file]), holds), { seed: 9, numRuns: 40 });
});

test('a mistake keeps its line number under a BOM and CRLF', async () => {
  const problems = await folder().problems({
    'agate.yaml': '\ufeff\r\n\r\nlane: {}\r\n',
    '.env': '\ufeff\r\noops\r\n',
  });
  expect(problems.map((line) => line.split(': ')[0])).toEqual(['.env:2', 'agate.yaml:3']);
});
