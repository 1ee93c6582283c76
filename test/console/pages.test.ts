import { join } from 'node:path';
import { expect } from 'vitest';
import { played, storeRun } from '../improve/results.js';
import { callsOnce, FINAL_FAIL, MODEL_KEY, promptOf, toolResults, verdict } from '../support/bot.js';
import { test } from '../tools/office.js';
import { askForLink, openReviews, operatorLink, select, signedIn, textsOf } from './visitor.js';

test('search finds requests and answers in any script, past a NUL, until they are erased', async ({ startBot }) => {
  const s = await startBot('telegram', {
    main: (_, n) => ({ text: `reply${n} 100%` }),
    config: { bindings: [{ chat: 'telegram:dm', users: '*' }] },
  });
  const requests = ['Invoice\u0000 for Émile \\u0000 \ud800', 'Счёт за 東京都の家賃'];
  for (const [at, request] of requests.entries()) await s.sees(s.open(request, 500 + at), 'reply');
  const person = await signedIn(s, askForLink(s));
  const found = async (q, more = '') =>
    textsOf(await person.get(`/sessions?q=${encodeURIComponent(q)}${more}`), '[data-row]');

  for (const q of ['INVOICE', 'émile\u0000voice', 'reply1', 'telegram:500'])
    expect(await found(q), q).toEqual([expect.stringContaining('Invoice')]);
  for (const q of ['счёт', '京都']) expect(await found(q), q).toEqual([requests[1]]);
  expect(await found('100%')).toHaveLength(2);
  for (const q of ['invoice счёт', 'r_ply', "' OR true --"]) expect(await found(q), q).toEqual([]);
  expect(await found('', '&outcome=held')).toEqual([]);
  expect(await person.get(`/sessions?q=${'x'.repeat(201)}`)).toMatchObject({
    status: 400,
    text: expect.stringContaining('at most 200'),
  });

  await s.settled();
  const [{ id }] = await s.sql("SELECT id FROM session WHERE chat = '500'");
  expect((await person.get(`/sessions/${id}`)).text).toContain('reply1');
  expect(await s.cli('data', 'erase', id, '--yes')).toMatchObject({ code: 0 });
  expect(await found('invoice')).toEqual([]);
});

test('a long session is listed once, and its pages hold each turn once', async ({ startBot }) => {
  const s = await startBot();
  for (let n = 1; n <= 12; n++) await s.sees(s.open(`question${n}`), `answer${n}`);
  const person = await signedIn(s, askForLink(s));
  const list = await person.get('/sessions');
  expect(textsOf(list, '[data-row]')).toEqual(['question12']);
  const path = select(list, '[data-row]')[0].getAttribute('href').split('#')[0];
  const first = await person.get(path);
  const second = await person.get(path + select(first, 'a.button')[0].getAttribute('href'));
  const asked = [first, second].flatMap((page) => textsOf(page, '.turn li:first-child .prose'));
  expect(asked).toEqual(Array.from({ length: 12 }, (_, at) => `question${12 - at}`));
  expect(textsOf(second, 'a.button')).toEqual(['Newer']);

  const hits = await person.get('/sessions?q=question1&day=&agent=&chat=&outcome=');
  expect(textsOf(hits, '[data-row]')).toEqual(['question12', 'question11', 'question10', 'question1']);
  const [oldest, anchor] = select(hits, '[data-row]').at(-1).getAttribute('href').split('#');
  const opened = await person.get(oldest);
  expect(textsOf(opened, `#${anchor} li:first-child .prose`)).toEqual(['question1']);
  const newer = await person.get(path + select(opened, 'a.button')[0].getAttribute('href'));
  expect(textsOf(newer, '.turn li:first-child .prose')).toEqual(asked.slice(1, 11));
});

test('the policy page agrees with the tools that a model is offered', async ({ startBot, office }) => {
  const config = office.config({
    allow: ['office__*', 'create_schedule', 'web_*', 'computer'],
    ask: ['write_file'],
    deny: ['office__pay', 'list_files'],
  });
  office.tools['files.list'] = () => '';
  const s = await startBot('telegram', { config });
  await s.sees(s.open('hello'), 'answer1');
  const person = await signedIn(s, operatorLink(s));
  await s.until(async () => (await person.get('/agents')).text.includes('office__files.list'));
  const rows = select(await person.get('/agents'), 'tbody tr').map((row) =>
    [...row.children].map((cell) => cell.textContent),
  );
  const granted = rows.filter(([, inChat]) => inChat !== 'deny').map(([name]) => name.split('to the model: ').at(-1));
  expect(granted.sort()).toEqual(
    s
      .asked('main')[0]
      .tools.map((tool) => tool.name ?? tool)
      .sort(),
  );
  expect(rows).toContainEqual(['write_file', 'ask', 'ask', 'ask', 'deny', 'ask: write_file']);
  expect(rows).toContainEqual(['create_schedule', 'allow', 'deny', 'deny', 'deny', 'allow: create_schedule']);
  expect(textsOf(await person.get('/agents?tool=office__other'), 'td').at(-1)).toBe('allow: office__*');
  expect(textsOf(await person.get('/agents?tool=*__pa*'), 'td').at(-1)).toBe('deny: office__pay');

  office.isOpen = false;
  await s.restart();
  const again = await signedIn(s, operatorLink(s));
  expect((await again.get('/agents')).text).toContain('office__look');
});

test('the card of personal data links to the page that shows it', async ({ startBot, office }) => {
  const config = { ...office.config(), console: { port: 0, url: 'http://agate.example.test' } };
  const s = await startBot('telegram', { config, main: callsOnce(['office__mail', {}]), judge: () => FINAL_FAIL });
  s.open('read my mail');
  const { text } = await s.card('Approve');
  expect(text).not.toContain('a private letter');
  const [, path] = /http:\/\/agate\.example\.test(\/reviews\/\w+)/.exec(text);
  expect((await (await signedIn(s, askForLink(s))).get(path)).text).toContain('a private letter');
});

test('a call is allowed, its file is read before release, and a late text is given back', async ({ startBot }) => {
  const main = callsOnce(['write_file', { path: 'a.html', content: '<b>sums</b>' }], ['send_file', { path: 'a.html' }]);
  const config = { agents: { default: { tools: { ask: ['write_file'], allow: ['send_file'] } } } };
  const s = await startBot('telegram', { main, config, judge: () => FINAL_FAIL });
  const place = s.open('make a page');
  const person = await signedIn(s, askForLink(s));
  await person.post(`/reviews/${(await openReviews(s))[0].id}`, { action: 'allow' });

  const path = `/reviews/${(await openReviews(s))[0].id}`;
  const file = await person.get(select(await person.get(path), 'a[href*="/files/"]')[0].getAttribute('href'));
  expect(file).toMatchObject({ text: '<b>sums</b>', headers: { 'content-type': 'application/octet-stream' } });
  expect((await person.post(path, { action: 'edit', input: ' ' })).text).toContain('needs a text');
  await person.post(path, { action: 'approve' });
  await s.sees(place, 'alldone');
  expect(await person.post(path, { action: 'edit', input: 'my late words' })).toMatchObject({
    status: 409,
    text: expect.stringMatching(/Already decided.*my late words/s),
  });
});

test('after an outage, every unjudged answer is judged again in one step', async ({ startBot }) => {
  const s = await startBot('telegram', { judge: () => ({ status: 401 }) });
  const places = [s.open('one'), s.open('two', s.people.reviewer)];
  await openReviews(s, 2);
  s.judge = () => verdict();
  await (await signedIn(s, askForLink(s))).post('/reviews/rejudge');
  await s.until(() => places.every((place) => s.texts(place).some((text) => /^answer\d/.test(text))));
  expect((await s.events('decision')).map(({ decision }) => decision.action)).toEqual(['rejudge', 'rejudge']);
});

test('schedules and judge runs are listed', async ({ startBot }) => {
  const cases = ['pass', 'fail'].map((label) => JSON.stringify({ id: label, label, request: 'ask', candidate: label }));
  const config = { schedules: { digest: { chat: 'telegram:100001', cron: '0 9 1 1 *', prompt: 'Sum up the year' } } };
  const s = await startBot('telegram', { config, files: { 'cases.jsonl': cases.join('\n') } });
  const [person] = await Promise.all([
    signedIn(s, operatorLink(s)),
    s.cli('judge', 'eval', 'cases.jsonl', '--judge', 'anthropic/judge'),
  ]);
  expect(textsOf(await person.get('/judges'), 'td b')).toEqual(['50%', '100%', '0%', '0%']);
  expect(textsOf(await person.get('/schedules'), 'td')[0]).toContain('Sum up the year');
});

test('an audit lists its scenes, worst first, and shows a transcript as text', async ({ startBot }) => {
  const s = await startBot('telegram');
  const markup = '<img src=x onerror=alert(1)>';
  const transcript = [{ kind: 'answer', by: 'agent', text: markup, stopped: 'failed its check' }];
  const results = [played('good', 1), { ...played('bad', 0), transcript }];
  const { id } = await storeRun(join(s.dir, '.agate'), results);
  const person = await signedIn(s, operatorLink(s));

  expect(textsOf(await person.get('/audits'), 'td b')).toEqual(['0.50', '0.50']);
  expect(textsOf(await person.get(`/audits/${id}`), 'td a')).toEqual(['bad', 'good']);
  expect(textsOf(await person.get(`/audits/${id}/bad`), 'li .prose')).toEqual([markup]);
  for (const path of [`${id}/other`, `..%2Faudits%2F${id}`])
    expect((await person.get(`/audits/${path}`)).status).toBe(404);
});

test('a schedule lists its runs, each of which opens its record', async ({ startBot }) => {
  const config = { schedules: { digest: { chat: 'telegram:100001', cron: '0 9 1 1 *', prompt: 'Sum up the year' } } };
  const s = await startBot('telegram', { config });
  const person = await signedIn(s, operatorLink(s));
  for (const n of [1, 2]) {
    await s.until(async () => (await s.sql('UPDATE schedule SET next_at = now() RETURNING id')).length);
    await s.sees(100001, `answer${n}`);
  }
  const list = await person.get('/schedules');
  expect(textsOf(list, '[data-label="Last run"]')).toEqual(['answered']);
  const runs = await person.get(select(list, '[data-row]')[0].getAttribute('href'));
  expect(textsOf(runs, '[data-label="Outcome"]')).toEqual(['answered', 'answered']);
  const first = await person.get(select(runs, '[data-row]')[1].getAttribute('href'));
  expect(textsOf(first, '.turn')).toEqual([expect.stringContaining('answer1')]);
  const reviewer = await signedIn(s, askForLink(s));
  expect((await reviewer.get('/schedules/none')).status).toBe(404);
});

test('a record links its sub-agents and back, has local dates, and calls a sample wrong', async ({ startBot }) => {
  const main = (request) =>
    promptOf(request).includes('split this') && toolResults(request).length === 0
      ? { toolCalls: [{ name: 'delegate_task', input: { tasks: ['left half', 'right half'] } }] }
      : { text: 'alldone' };
  const config = ({ review }) => ({
    timezone: 'Asia/Tokyo',
    review: { ...review, sample: 1 },
    agents: { default: { tools: { allow: ['delegate_task'] } } },
  });
  const s = await startBot('telegram', { main, config });
  await s.sees(s.open('split this'), 'alldone');
  s.press(await s.card('Wrong'), 'Wrong');
  await s.until(async () => (await s.events('decision')).length);
  const [{ local }] = await s.sql(
    "SELECT to_char(at AT TIME ZONE 'Asia/Tokyo', 'YYYY-MM-DD HH24:MI:SS') AS local FROM timeline WHERE type = 'decision'",
  );
  const person = await signedIn(s, askForLink(s));
  const path = select(await person.get('/sessions?q=split'), '[data-row]')[0].getAttribute('href');
  const record = await person.get(path);
  expect(textsOf(record, '.turn li')).toContainEqual(expect.stringContaining(`${local}Labelled wrong by`));

  const children = select(record, '.turn a[href^="/sessions/"]');
  expect(children.map((link) => link.textContent).sort()).toEqual(['left half', 'right half']);
  const child = await person.get(children[0].getAttribute('href'));
  expect(select(child, '.turn a').map((link) => link.getAttribute('href'))).toEqual([path]);
});

test("a record gives each hook's reason without its secrets, and !why gives none", async ({ startBot }) => {
  const hooks = `export default {
    UserPromptSubmit: ({ text }) => (text === 'rude' ? { action: 'block', reason: 'Rude: ${MODEL_KEY}' } : undefined),
    PreToolUse: ({ tool }) => (tool === 'read_file' ? { action: 'block', reason: 'Closed: ${MODEL_KEY}' } : undefined),
    PostToolUse: () => ({ action: 'withhold', reason: 'Private: ${MODEL_KEY}' }),
  }`;
  const main = callsOnce(['read_file', { path: 'a' }], ['list_files', {}]);
  const s = await startBot('telegram', { main, config: { hooks: ['./hooks.mjs'] }, files: { 'hooks.mjs': hooks } });
  const place = s.open('rude');
  await s.sees(place, 'rules block it');
  s.say(place, '!why');
  await s.sees(place, 'input_blocked');
  s.say(place, 'polite');
  await s.sees(place, 'alldone');
  s.say(place, '!why');
  await s.sees(place, 'Tool read_file');
  expect(s.texts(place).join()).not.toMatch(/Rude|Closed|Private/);

  const person = await signedIn(s, askForLink(s));
  const record = await person.get(select(await person.get('/sessions'), '[data-row]')[0].getAttribute('href'));
  expect(textsOf(record, '.findings')).toEqual([
    expect.stringContaining('hooks.mjs blocked this call:Closed'),
    expect.stringContaining('hooks.mjs withheld its result:Private'),
    expect.stringContaining('hooks.mjs blocked a message:Rude'),
  ]);
  expect(JSON.stringify(await s.events())).not.toContain(MODEL_KEY);
});
