import { describe, expect } from 'vitest';
import { FINAL_FAIL, gate, PLATFORMS, promptOf, test, verdict } from '../support/bot.js';
import { obeying, startGroup } from '../support/group.js';

const firstWith = (s, word) => promptOf(s.asked('main').find((request) => promptOf(request).includes(word)));
const failing = (word) => (request) => (promptOf(request).includes(`"candidate":"${word}"`) ? FINAL_FAIL : verdict());
const WRITE = { name: 'write_file', input: { path: 'a.txt', content: 'a' } };

/** A model that does not answer `do-slow` until the gate opens. */
function slowModel(calls?) {
  const slow = gate();
  const main = (request) => {
    const reply = obeying(calls)(request);
    return request.messages.at(-1).text.includes('do-slow') ? slow.after(reply) : reply;
  };
  return { main, open: slow.open };
}

describe.each(PLATFORMS)('two people on %s', (platform) => {
  test("each message is its sender's turn, and a bystander's commands leave it alone", async ({ startBot }) => {
    const { main, open } = slowModel({ slow: WRITE });
    const s = await startGroup(startBot, platform, {
      main,
      config: { agents: { default: { tools: { allow: ['write_file'] } } } },
    });
    s.ask('asker', 'do-slow');
    await s.until(() => s.asked('main').length > 0);

    s.ask('stranger', '!stop');
    await s.told('Only they or a reviewer can stop it');
    s.ask('stranger', '!new');
    await s.told('I have not started afresh');
    s.ask('stranger', 'do-withdrawn');
    s.ask('stranger', '!stop');
    expect(await s.told('Stopped.')).toContain('goes on');
    s.ask('stranger', 'do-other');
    await s.until(async () => (await s.sql("SELECT FROM inbox WHERE kind = 'message'")).length === 3);
    open();
    await s.told('didother');
    await s.settled();

    expect(s.asked('main').filter(({ aborted }) => aborted)).toEqual([]);
    expect([s.count(s.place, 'didslow'), s.count(s.place, 'Stopped.'), s.count(s.place, 'didwithdrawn')]).toEqual([
      1, 1, 0,
    ]);
    const [asker, stranger] = [s.people.asker, s.people.stranger].map((id) => `${platform}:${id}`);
    expect(await s.turns()).toMatchObject([
      { principal: asker, state: 'ended', outcome: 'answered', delivery: 'sent' },
      { principal: stranger, state: 'ended', outcome: 'stopped', delivery: null },
      { principal: stranger, state: 'ended', outcome: 'answered', delivery: 'sent' },
    ]);
    expect(await s.sql('SELECT principal FROM receipt')).toEqual([{ principal: asker }]);
  });
});

test('a held answer makes only its asker wait, and says what it is about when it comes', async ({ startBot }) => {
  const s = await startGroup(startBot, 'telegram', { judge: failing('diddoubt') });
  s.ask('asker', 'do-doubt');
  const card = await s.card('Approve');
  s.ask('asker', 'do-next');
  await s.told('will read your message after that');
  s.ask('stranger', 'do-other');
  await s.told('didother');
  expect(firstWith(s, 'do-other')).not.toMatch(/diddoubt|do-next/);
  expect(firstWith(s, 'do-other')).toContain('held for review');

  s.press(card, 'Approve');
  expect(await s.told('diddoubt')).toContain('About the earlier message');
  await s.told('didnext');
  expect(firstWith(s, 'do-next')).toMatch(/didother.*diddoubt/s);
});

test("a reviewer's /stop ends anyone's work, with its cost, even where the reviewer is not heard", async ({
  startBot,
}) => {
  const s = await startGroup(startBot, 'slack', { main: slowModel().main });
  s.ask('asker', 'do-slow');
  await s.until(() => s.asked('main').length > 0);
  s.ask('reviewer', '!stop');
  await s.told('Stopped.');
  const [turn] = await s.turns();
  expect(turn.outcome).toBe('stopped');
  expect(turn.tokens).toBeGreaterThan(100);
});

test("a held answer can be withdrawn while another's turn runs", async ({ startBot }) => {
  const { main, open } = slowModel();
  const s = await startGroup(startBot, 'slack', { main, judge: failing('diddoubt') });
  s.ask('asker', 'do-doubt');
  await s.card('Approve');
  s.ask('stranger', 'do-slow');
  await s.until(() => s.asked('main').length === 2);
  s.ask('asker', '!stop');
  await s.deskShows('Withdrawn');
  open();
  await s.told('didslow');
  await s.settled();
  expect((await s.turns()).map(({ outcome }) => outcome)).toEqual(['stopped', 'answered']);
  expect(s.count(s.place, 'Stopped.')).toBe(1);
});

test('a call that awaits approval pauses the others, who are told why, but not a released answer', async ({
  startBot,
}) => {
  const config = { agents: { default: { tools: { ask: ['write_file'] } } } };
  const s = await startGroup(startBot, 'slack', {
    main: obeying({ write: WRITE }),
    judge: failing('diddoubt'),
    config,
  });
  s.ask('asker', 'do-doubt');
  const heldCard = await s.card('Approve');
  s.ask('stranger', 'do-write');
  const callCard = await s.card('Allow');
  s.press(heldCard, 'Approve');
  await s.told('diddoubt');
  s.ask('asker', 'do-next');
  await s.told('is waiting for a reviewer. I will read your message after that');

  s.press(callCard, 'Allow');
  await s.told('didnext');
  expect(firstWith(s, 'do-next')).toMatch(/didwrite.*diddoubt/s);
  expect(await s.sql('SELECT state FROM receipt')).toEqual([{ state: 'committed' }]);
});

test("a revision that others have overtaken is judged on its own turn's evidence", async ({ startBot }) => {
  const list = (name) => ({ name: 'list_files', input: { name } });
  const main = (request) =>
    promptOf(request).includes('A reviewer asks')
      ? { text: 'revised' }
      : obeying({ doubt: list('mine'), other: list('theirs') })(request);
  const s = await startGroup(startBot, 'slack', { main, judge: failing('diddoubt') });
  s.ask('asker', 'do-doubt');
  const card = await s.card('Revise');
  s.ask('stranger', 'do-other');
  await s.told('didother');
  s.press(card, 'Revise');
  await s.until(s.hasForm);
  s.fillForm('say more');
  await s.told('revised');

  const given = JSON.parse(s.asked('judge').at(-1).messages[0].text);
  expect(given.thisTurnObservations.map(({ input }) => input)).toEqual(['{"name":"mine"}']);
  expect(given).toMatchObject({ request: 'do-doubt', askedBy: { id: s.people.asker } });
  expect(given.now).toContain(String(new Date().getUTCFullYear()));
  expect(promptOf(s.asked('main').at(-1))).toMatch(/didother.*do-doubt.*say more/s);
});

test("/why shows a turn's steps only to its asker and their reviewers", async ({ startBot }) => {
  const s = await startGroup(startBot, 'slack', { main: obeying({ look: { name: 'list_files', input: {} } }) });
  s.ask('asker', 'do-look');
  await s.told('didlook');
  s.ask('stranger', '!why');
  expect(await s.told('Only they or a reviewer can see')).not.toContain('list_files');
  s.ask('asker', '!why');
  await s.told('Tool list_files: ran');
});

test("a memory that may repeat what one agent's tools found is found by no other agent", async ({ startBot }) => {
  const save = (text) => ({ name: 'save_memory', input: { text } });
  const search = { name: 'search_memory', input: { query: '' } };
  const calls = { plain: save('saidaloud'), look: { name: 'list_files', input: {} }, found: save('fromtools'), search };
  const config = { agents: { finance: { tools: { allow: ['save_memory'] } } } };
  const s = await startGroup(startBot, 'slack', { main: obeying(calls), agentOfAsker: 'finance', config });
  for (const word of ['plain', 'look', 'found']) {
    s.ask('asker', `do-${word}`);
    await s.told(`did${word}`);
  }
  s.ask('stranger', 'do-search');
  await s.told('didsearch');
  expect(promptOf(s.asked('main').at(-1)).match(/saidaloud|fromtools/g)).toEqual(['saidaloud']);
  s.ask('stranger', '!memory');
  expect(await s.told('saidaloud')).not.toContain('fromtools');
  s.ask('asker', '!memory');
  await s.told('fromtools');
});

test('/stop reaches a scheduled run, for its owner or a reviewer', async ({ startBot }) => {
  const config = (chat) => ({ schedules: { report: { chat, prompt: 'do-slow', every: '1h' } } });
  const s = await startGroup(startBot, 'telegram', { main: slowModel().main, config });
  await s.until(async () => (await s.sql('UPDATE schedule SET next_at = now() RETURNING id')).length > 0);
  await s.until(() => s.asked('main').length > 0);
  s.ask('asker', '!stop');
  await s.told('That work is for The operator');
  s.ask('reviewer', '!stop');
  expect(await s.told('Stopped.')).toContain('Schedule report');
  expect(await s.turns()).toMatchObject([{ trigger: 'schedule', principal: 'operator', outcome: 'stopped' }]);
  expect(await s.sql('SELECT failures FROM schedule')).toEqual([{ failures: 0 }]);

  await s.cli('data', 'erase', `telegram:${s.people.reviewer}`, '--yes');
  expect(await s.turns()).toHaveLength(1);
  expect(await s.sql('SELECT FROM inbox WHERE author_id = $1', [s.people.reviewer])).toEqual([]);
});

test('a review that cannot be swept holds up no other review, and its asker is told', async ({ startBot }) => {
  const s = await startGroup(startBot, 'slack', { judge: () => FINAL_FAIL });
  s.ask('asker', 'do-first');
  s.ask('stranger', 'do-second');
  await s.until(async () => (await s.sql('SELECT FROM review')).length === 2);
  await s.sql(`
    UPDATE review SET remind_at = NULL, expires_at = now(),
      item = CASE WHEN item LIKE '%"request":"do-first"%' THEN '{' ELSE item END`);
  await s.until(() => s.count(s.place, 'has expired') === 2);
  expect(s.bot.log()).toContain('It is tried again in an hour');
});

test("one person's list of schedules is not shown to another's turn", async ({ startBot }) => {
  const calls = {
    plan: { name: 'create_schedule', input: { prompt: 'task', every: '7d' } },
    list: { name: 'list_schedules', input: {} },
  };
  const config = { agents: { default: { tools: { allow: ['create_schedule'] } } } };
  const s = await startGroup(startBot, 'slack', { main: obeying(calls), config });
  for (const [who, word] of [
    ['asker', 'plan'],
    ['asker', 'list'],
    ['stranger', 'other'],
    ['asker', 'more'],
  ]) {
    s.ask(who, `do-${word}`);
    await s.told(`did${word}`);
  }
  expect([firstWith(s, 'do-other'), firstWith(s, 'do-more')].map((prompt) => prompt.includes('"runs"'))).toEqual([
    false,
    true,
  ]);
});

test("with two answers held, neither is answered by a third turn, and a reviewer's /stop tells each asker", async ({
  startBot,
}) => {
  const s = await startGroup(startBot, 'slack', { judge: () => FINAL_FAIL });
  const holds = (count) => s.until(async () => (await s.sql("SELECT FROM turn WHERE state = 'held'")).length === count);
  s.ask('asker', 'do-first');
  s.ask('stranger', 'do-second');
  await holds(2);
  s.ask('asker', '!stop');
  await holds(1);
  s.ask('asker', 'do-third');
  await holds(2);
  expect(firstWith(s, 'do-third')).toMatch(/do-second.*held for review/s);
  s.ask('reviewer', '!stop');
  await s.until(() => s.count(s.place, 'A reviewer has ended my work for') === 2);
});

test("one person's waiting messages do not use up another's backlog while their answer is held", async ({
  startBot,
}) => {
  const s = await startGroup(startBot, 'slack', { judge: failing('diddoubt'), config: { limits: { backlog: 1 } } });
  s.ask('asker', 'do-doubt');
  await s.card('Approve');
  s.ask('asker', 'do-next');
  await s.told('will read your message after that');
  s.ask('stranger', 'do-other');
  await s.told('didother');
});
