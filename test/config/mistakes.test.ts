import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OperatorError } from '../../libs/core/errors.js';
import { folder } from './folder.js';

const binding = (chat, users = '"*"') => `bindings:\n  - chat: ${chat}\n    users: ${users}`;
const tools = (rule) => `agents:\n  default:\n    tools:\n      ${rule}`;
const schedule = (prompt) => `schedules:\n  a:\n    prompt: ${prompt}\n    chat: slack:C0123\n    every: 1d`;
const aliasBomb = Array.from({ length: 12 }, (_, n) => `k${n}: &k${n} [${Array(9).fill(n ? `*k${n - 1}` : 'x')}]`);

async function expectOne(file, content, place, remedy) {
  const problems = await folder().problems({ [file]: content });
  expect(problems).toEqual([expect.stringContaining(`${file}${place}: `)]);
  expect(problems[0]).toContain(remedy);
}

describe('a mistake names its file, line, key and remedy', () => {
  test.each([
    ['# mine\n\nbindngs: []', ':3: bindngs', 'Did you mean "bindings"?'],
    ['verify:\n  max_repairs: 1', ':2: verify.max_repairs', 'Did you mean "maxRepairs"?'],
    ['models:\n  main: typesafe/jev-1.13.0', ':2: models.main', 'set verify.engine to jev'],
    ['models:\n  judge: openrouter/typesafe/jev-1.13', ':2: models.judge', 'set verify.engine to jev'],
    ['verify:\n  provider: typsafe', ':2: verify.provider', 'Did you mean "typesafe"?'],
    ['verify:\n  maxRepairs: 99', ':2: verify.maxRepairs', 'from 0 to 10'],
    ['lanes:\n  global: 2.000', ':2: lanes.global', 'plain digits'],
    ['lanes:\n  global:8', ':1: lanes', 'a space after the colon'],
    ['lanes: {}\nlanes: {}', ':2: lanes', 'given twice'],
    ['models:\n  main: claude-sonnet-5', ':2: models.main', 'Write provider/model'],
    ['models:\n  main: antropic/x', ':2: models.main', 'Did you mean "anthropic"?'],
    [binding('slack:#general'), ':2: bindings[0].chat', 'click the channel name'],
    [binding('slack:GENERAL'), ':2: bindings[0].chat', 'click the channel name'],
    [binding('discord:general'), ':2: bindings[0].chat', 'Copy Channel ID'],
    [binding('telegram:@team'), ':2: bindings[0].chat', 'copy the link to a message'],
    [binding('telgram:dm'), ':2: bindings[0].chat', 'Did you mean "telegram"?'],
    [binding('C0123ABCD'), ':2: bindings[0].chat', 'PLATFORM:CHAT_ID'],
    [binding('discord:dm', '[1.23457E+18]'), ':3: bindings[0].users[0]', 'rounded'],
    [binding('telegram:dm', '100001, 100002'), ':3: bindings[0].users[0]', 'A list is written [A, B]'],
    [binding('telegram:dm', ''), ':3: bindings[0].users', '"*" for everyone'],
    [`${binding('slack:C0123')}\n    bots: [Alertmanager]`, ':4: bindings[0].bots[0]', 'its bot id'],
    [`${binding('telegram:-100')}\n    bots: ["@alerts_bot"]`, ':4: bindings[0].bots[0]', 'before the colon'],
    [`${binding('discord:123')}\n    bots: [1.23457E+18]`, ':4: bindings[0].bots[0]', 'rounded'],
    [`${binding('discord:123')}\n    bots: "*"`, ':4: bindings[0].bots', 'List the id of each'],
    [binding('telegram:dm', '*'), ':3', 'Put the value in quotes'],
    [binding('telegram:dm', '[@ada]'), ':3', 'use an id'],
    [binding('telegram:dm', '“*”'), ':3', 'curly quotes'],
    [`${binding('slack:dm')}\n    agent: defualt`, ':4: bindings[0].agent', 'Did you mean "default"?'],
    ['review:\n  chat: slack:C0123', ':1: review.reviewers', 'List the user ids'],
    ['review:\n  expireAfter: 24', ':2: review.expireAfter', 'The unit is missing'],
    [schedule('Sum up #incidents and post the count'), ':3: prompt', 'Put the prompt in quotes'],
    ['retention: 6m', ':1: retention', '180d for six months (m is minutes)'],
    ['retention: 2y', ':1: retention', 'from 1d to 3650d'],
    [tools('deny: [run_bsah]'), ':4: agents.default.tools.deny[0]', 'Did you mean "run_bash"?'],
    [tools('allow: [run_*]'), ':4: agents.default.tools.allow[0]', 'Name it in full'],
    [tools('allow: [wiki__read]'), ':4: agents.default.tools.allow[0]', 'a server that is under mcp'],
    ['agents:\n  a:\n    instructions: GONE.md', ':3: agents.a.instructions', 'Create it'],
    ['mcp:\n  wiki:\n    effect: read', ':2: mcp.wiki', 'exactly one of command and url'],
    ['hooks:\n  - gone.mjs', ':2: hooks[0]', 'Create it'],
    ['lanes:\n\tglobal: 8', ':2', 'Use spaces'],
    ['lanes:\n  global:\u00a08', ':2', 'no-break'],
    ['lanes:\n\u00a0\u00a0global: 8', ':2', 'no-break'],
    ['```yaml\nlanes: {}\n```', ':1', 'Markdown code block'],
  ])('agate.yaml: %j', (content, place, remedy) => expectOne('agate.yaml', content, place, remedy));

  test.each([
    ['\nTELEGRAM_BOT_TOKN=1:a', ':2: TELEGRAM_BOT_TOKN', 'Did you mean TELEGRAM_BOT_TOKEN?'],
    ['# mine\njust a token', ':2', 'NAME=value'],
    ['OPENAI_API_KEY="abc', ':1: OPENAI_API_KEY', 'Close it'],
    ['OPENAI_API_KEY=ab#c', ':1: OPENAI_API_KEY', 'Quote the value'],
    ['OPENAI_API_KEY=“abc”', ':1: OPENAI_API_KEY', 'Paste it again'],
    ['OPENAI_API_KEY=a\nOPENAI_API_KEY=b', ':2: OPENAI_API_KEY', 'Remove one'],
    ['SLACK_BOT_TOKEN=xoxb-1', ':1: SLACK_BOT_TOKEN', 'also needs SLACK_APP_TOKEN'],
    ['SLACK_BOT_TOKEN=xapp-1\nSLACK_APP_TOKEN=xapp-1', ':1: SLACK_BOT_TOKEN', 'swapped'],
    ['DATABASE_URL=localhost:5432', ':1: DATABASE_URL', 'such as postgresql://'],
    ['AGATE_CONFIG=gone.yaml', ':1: AGATE_CONFIG', 'Correct the path'],
  ])('.env: %j', (content, place, remedy) => expectOne('.env', content, place, remedy));
});

test.each([
  ['in UTF-16', 'agate.yaml', Buffer.from('\ufefflanes: {}', 'utf16le'), '', 'Save it again as UTF-8'],
  ['under another name', 'agate.yml', 'lanes: {}', '', 'Rename this file'],
  ['over 1 MiB', 'agate.yaml', '#'.repeat(2 ** 20 + 1), '', 'Shorten it'],
  ['nested 10,000 deep', 'agate.yaml', '['.repeat(10_000) + ']'.repeat(10_000), ':1', 'deeper than 20 levels'],
  ['whose aliases multiply', 'agate.yaml', aliasBomb.join('\n'), ':1', 'Simplify it'],
])('a file %s is refused with its cause', (_, file, content, place, remedy) => expectOne(file, content, place, remedy));

test.each([
  ['"Sum up #incidents" #daily', 'Sum up #incidents'],
  ['Sum up # daily', 'Sum up'],
  ['Sum up\n    #zone: UTC', 'Sum up'],
  ['|\n      Sum up #incidents', 'Sum up #incidents'],
])('the prompt %j is no mistake', async (typed, prompt) => {
  expect((await folder().load({ 'agate.yaml': schedule(typed) })).schedules.a.prompt).toBe(prompt);
});

test('all mistakes are listed at once, those of the environment too', async () => {
  const problems = await folder().problems({ 'agate.yaml': 'lane: {}\nconsole: { port: x }' }, { REDIS_URL: 'cache' });
  expect(problems.map((line) => line.split(': ', 2).join(' '))).toEqual([
    'agate.yaml:1 lane',
    'agate.yaml:2 console.port',
    'environment REDIS_URL',
  ]);
});

const SECRET = 'sk-0123456789abcdef';

test.each([
  ['.env', `OPENAI_API_KEY ${SECRET}`],
  ['.env', `OPENAI_API_KEY="${SECRET} "x`],
  ['.env', `DATABASE_URL=mysql://agate:${SECRET}@db`],
  ['agate.yaml', `providers: { a: { api: anthropic, baseUrl: "http://a", apiKeyEnv: ${SECRET} } }`],
  ['agate.yaml', `mcp: { a: { headers: { Authorization: "${SECRET} } }`],
])('a refusal of %s does not repeat the secret in %j', async (file, content) => {
  expect((await folder().problems({ [file]: content })).join()).not.toContain(SECRET);
});

test('whatever a file holds, it is loaded or refused, and never crashes the loader', async () => {
  const { load } = folder();
  const key = fc.constantFrom(
    ...'models main providers bindings chat users review reviewers agents default tools allow mcp url'.split(' '),
    ...['__proto__', 'constructor', '<<', ''],
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, '', '*', 'slack:dm', 'constructor', 1, true, '\0'),
      fc.dictionary(key, tie('value'), { maxKeys: 4 }),
      fc.array(tie('value'), { maxLength: 2 }),
    ),
  }));
  const yaml = fc.dictionary(key, value, { maxKeys: 4 }).map((document) => JSON.stringify(document));
  const holds = async (text, env) => {
    const refusal = await load({ 'agate.yaml': text, '.env': env }).then(
      () => undefined,
      (error) => error,
    );
    if (refusal) expect(refusal).toBeInstanceOf(OperatorError);
  };
  await fc.assert(fc.asyncProperty(fc.oneof(yaml, fc.string()), fc.string(), holds), { seed: 9, numRuns: 150 });
});
