import { describe, expect } from 'vitest';
import { createLog } from '../../libs/core/log.js';
import { dueSchedules, storeOccurrence } from '../../libs/store/schedules.js';
import { openStore } from '../../libs/store/store.js';
import { FINAL_FAIL, gate, PLATFORMS, promptOf, toolResults } from '../support/bot.js';
import { calling } from '../support/tool-calls.js';
import { test } from '../tools/office.js';

const ALLOWED = { agents: { default: { tools: { allow: ['*_schedule'] } } } };
const DAILY = { prompt: 'sum up the incidents', every: '1d' };
const OWNER = 100_001;

const create = (s, ...inputs) =>
  calling(s, () => s.open('set it up'), ...inputs.map((input) => ['create_schedule', input]));
const runsOf = (s) => s.sql("SELECT FROM inbox WHERE trigger = 'schedule'");
const makeDue = (s, ago = '0') =>
  s.sql("UPDATE schedule SET next_at = date_trunc('milliseconds', now()) - $1::interval", [ago]);

async function runOnce(s, ago?) {
  const before = (await runsOf(s)).length;
  await makeDue(s, ago);
  await s.until(async () => (await runsOf(s)).length > before, 'an occurrence');
  await s.settled();
}

describe.concurrent('from a chat', () => {
  test.for(PLATFORMS)(
    '%s: 09:00 means Tokyo, is confirmed so, and runs once where it was asked',
    async (platform, { startBot }) => {
      const s = await startBot(platform, { config: { ...ALLOWED, timezone: 'Asia/Tokyo' } });
      const { place } = await create(s, { prompt: 'remind me to call', at: '09:00' });
      expect(s.texts(place)[0]).toMatch(/set: once\. Next run: \w+ [\d-]+ 09:00 \(Asia\/Tokyo\)/);
      expect((await s.sql('SELECT next_at FROM schedule'))[0].next_at.toISOString()).toContain('T00:00:00.000Z');

      s.main = () => ({ text: 'Time to call' });
      await runOnce(s);
      expect(s.texts(place).at(-1)).toMatch(/^Schedule \w+, due .*Tokyo\):\s+Time to call$/);
      expect(promptOf(s.asked('judge').at(-1))).toMatch(/remind me to call.*Time to call/s);
      expect(await s.sql('SELECT next_at FROM schedule')).toEqual([{ next_at: null }]);
    },
  );

  test('a run that stays silent posts nothing, and is no failure', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    const { place } = await create(s, DAILY);
    expect(s.asked('main')[0].tools.map(({ name }) => name)).not.toContain('stay_silent');
    const before = s.texts(place);
    s.main = () => ({ toolCalls: [{ name: 'stay_silent', input: {} }] });
    await runOnce(s);
    expect(s.texts(place)).toEqual(before);
    expect(await s.sql('SELECT failures FROM schedule')).toEqual([{ failures: 0 }]);
  });

  test('retention takes a finished schedule with its last run, and leaves one that goes on', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    await create(s, { prompt: 'remind me to call', at: '09:00' }, DAILY);
    s.main = () => ({ text: 'done' });
    await makeDue(s);
    await s.until(async () => (await runsOf(s)).length === 2, 'both occurrences');
    await s.settled();
    await s.sql("UPDATE session SET active_at = now() - interval '31 days'");
    await s.restart('stop', () => s.configure({ ...ALLOWED, retention: '30d' }));
    await s.until(async () => (await s.sql("SELECT FROM session WHERE chat <> ''")).length === 0, 'the erasure');
    expect(await s.sql('SELECT definition FROM schedule')).toEqual([
      { definition: expect.stringContaining(DAILY.prompt) },
    ]);
  });

  test('with no policy none is made, and no tool for them is in the prompt', async ({ startBot }) => {
    const s = await startBot();
    expect((await create(s, DAILY)).results[0]).toContain('not allowed');
    expect(s.asked('main')[0].tools.filter(({ name }) => name.includes('schedule'))).toEqual([]);
  });

  test('the limits hold, and each refusal says why', async ({ startBot }) => {
    const s = await startBot('telegram', { config: { ...ALLOWED, limits: { schedulesPerUser: 2 } } });
    const wrong = [{ every: '1m' }, { at: '2020-01-01T09:00' }, { at: '09:00', zone: 'JST' }];
    const { results } = await create(s, DAILY, ...wrong.map((each) => ({ prompt: 'x', ...each })), DAILY, DAILY);
    expect(results.join('|')).toMatch(/is set.*\|.*5 minutes.*\|.*has passed.*\|.*IANA.*\|.*is set.*\|.*may have 2/s);
    expect(await s.sql('SELECT FROM schedule')).toHaveLength(2);
  });

  test('only its owner sees or cancels it', async ({ startBot }) => {
    const s = await startBot('slack', { config: ALLOWED });
    await create(s, DAILY);
    const [{ id }] = await s.sql('SELECT id FROM schedule');
    const by = (user) => calling(s, () => s.open('drop it', user), ['list_schedules', {}], ['cancel_schedule', { id }]);
    expect((await by(s.people.reviewer)).results.join()).toMatch(/no schedules.*Only its owner/);
    expect((await by(s.people.asker)).results.join()).toMatch(/sum up the incidents.*is cancelled/);
    expect(await s.sql('SELECT FROM schedule')).toEqual([]);
  });

  test('none is made from a conversation that holds personal data', async ({ startBot, office }) => {
    const s = await startBot('telegram', { config: office.config({ allow: ['office__*', 'create_schedule'] }) });
    await calling(s, () => s.open('read my mail'), ['office__mail', {}]);
    expect((await create(s, DAILY)).results[0]).toContain('personal data');
  });
});

describe.concurrent('a run', () => {
  test('sees no earlier run, and cannot make schedules', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    await create(s, DAILY);
    await runOnce(s);
    const before = s.asked('main').length;
    await runOnce(s);
    expect(s.asked('main')[before].messages).toHaveLength(1);
    expect(toolResults(s.asked('main').at(-1))[0].text).toContain('no tool named');
    expect(await s.sql('SELECT FROM schedule')).toHaveLength(1);
  });

  test.for([
    ['5 minutes', /is running late:\s+done/],
    ['50 hours', /is running late, once for all the runs that it missed:\s+done/],
  ])('that fell due %s ago, with Agate down, comes once and says so', async ([ago, said], { startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    const { place } = await create(s, DAILY);
    s.main = () => ({ text: 'done' });
    await s.restart('stop', () => makeDue(s, ago));
    expect(await s.sees(place, 'late')).toMatch(said);
    expect(await s.sql('SELECT FROM schedule WHERE next_at > now()')).toHaveLength(1);
    expect(await runsOf(s)).toHaveLength(1);
  });

  test('has only the authority that its owner has by then', async ({ startBot, office }) => {
    const config = office.config({ allow: ['office__pay', 'create_schedule'] });
    const s = await startBot('telegram', { config });
    const { place } = await create(s, DAILY);
    s.main = (request) =>
      toolResults(request).length > 0 ? { text: 'done' } : { toolCalls: [{ name: 'office__pay' }] };
    await runOnce(s);
    expect(office.count('pay')).toBe(1);

    const bindings = [{ ...s.binding, agent: 'reader' }];
    await s.restart('stop', () => s.configure({ ...config, agents: { ...config.agents, reader: {} }, bindings }));
    await runOnce(s);
    expect(office.count('pay')).toBe(1);

    await s.restart('stop', () => s.configure({ ...config, bindings: [] }));
    const asked = s.model.requests.length;
    await runOnce(s);
    expect(s.model.requests).toHaveLength(asked);
    expect(s.texts(place).at(-1)).toContain("operator's rules");
  });

  test('that fails its check is held, and the next waits for the decision', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    const { place } = await create(s, DAILY);
    Object.assign(s, { main: () => ({ text: 'a guess' }), judge: () => FINAL_FAIL });
    await runOnce(s);
    expect(s.texts(place).at(-1)).toMatch(/^Schedule.*held for review/s);
    expect(s.texts(place).join()).not.toMatch(/a guess/);

    await makeDue(s);
    // A second schedule shows when the ticker has been past the first.
    await s.sql(`
      INSERT INTO schedule (id, session_id, source, platform, owner_id, definition, next_at)
      SELECT 'other', 'other', source, platform, owner_id, definition, next_at + '1 ms' FROM schedule`);
    const card = await s.card('Approve');
    await s.until(async () => (await runsOf(s)).length >= 2);
    expect(await runsOf(s)).toHaveLength(2);
    s.press(card, 'Approve');
    await s.sees(place, 'a guess');
    await s.until(async () => (await runsOf(s)).length === 3);
  });

  test('that is the third in a row with no answer pauses the schedule, and its owner is told', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    const { place } = await create(s, DAILY);
    for (const works of [false, true, false, false, false]) {
      s.main = () => (works ? { text: 'done' } : { status: 400 });
      await runOnce(s);
    }
    expect(await s.sees(place, 'paused')).toMatch(/your schedule \w+ is paused, since 3 runs in a row/);

    const [{ id }] = await s.sql('SELECT id FROM schedule WHERE paused');
    const resumed = await s.cli('schedules', 'resume', id, '--json');
    expect(JSON.parse(resumed.stdout)).toMatchObject({ paused: false, failures: 0 });
    expect(s.count(place, 'paused')).toBe(1);
  });

  test("that a provider's outage ends is not counted against its schedule", async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    await create(s, DAILY);
    s.main = () => ({ status: 429, headers: { 'retry-after': '3600' } });
    await runOnce(s);
    expect((await s.events('outcome')).at(-1).outcome.reason).toBe('provider_error');
    expect(await s.sql('SELECT failures FROM schedule')).toEqual([{ failures: 0 }]);
  });

  test('whose chat goes on refusing its answers pauses the schedule too', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    await create(s, DAILY);
    const when = ({ text }) => text.includes('done');
    s.server.inject({ method: 'sendMessage', times: Infinity, when, status: 403, description: 'Forbidden' });
    // One part that arrives is an answer.
    s.main = () => ({ text: `${'word '.repeat(800)}\n\n${'more '.repeat(100)} done` });
    for (let run = 1; run <= 2; run++) await runOnce(s);
    expect(await s.sql('SELECT failures FROM schedule')).toEqual([{ failures: 0 }]);
    s.main = () => ({ text: 'done' });
    for (let run = 1; run <= 4; run++) await runOnce(s);
    await s.until(() => s.bot.log().includes('is paused'));
    expect(await s.sql('SELECT paused FROM schedule')).toEqual([{ paused: true }]);
  });

  test('is stored by one of all who saw it fall due', async ({ startBot }) => {
    const s = await startBot('telegram', { config: ALLOWED });
    await create(s, DAILY);
    await s.bot.stop();
    await makeDue(s);
    const store = openStore(s.databaseUrl, createLog('silent', String));
    const [due] = await dueSchedules(store, 3, 10);
    const body = { asker: due.definition.asker, sentAt: due.now.toISOString(), text: 'x' };
    const won = await Promise.all(Array.from({ length: 8 }, () => storeOccurrence(store, due, body, null)));
    await store.close();
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await s.sql('SELECT events FROM session WHERE id = $1', [due.sessionId])).toEqual([{ events: 1 }]);
  });

  test('comes once with three workers, when one is killed at its due time and the rest as it runs', async ({
    startBot,
  }) => {
    const s = await startBot('telegram', { start: false, main: () => gate().after({}) });
    const startWorkers = (count) => Array.from({ length: count }, () => s.spawn(['worker']));
    const workers = startWorkers(3);
    s.spawn(['gateway']);
    await s.cli('schedules', 'add', 'sum up', '--chat', `telegram:${OWNER}`, '--every', '1d');
    await s.until(() => workers.every((worker) => worker.log().includes('Agate is running')));
    await makeDue(s);
    await workers[0].kill();
    await s.until(() => s.asked('main').length > 0);
    await Promise.all(workers.map((worker) => worker.kill()));

    s.main = () => ({ text: 'the summary' });
    startWorkers(2);
    await s.sees(OWNER, 'the summary');
    await s.settled();
    expect(s.count(OWNER, 'the summary')).toBe(1);
    expect(await runsOf(s)).toHaveLength(1);
    expect(await s.events('outcome')).toHaveLength(1);
  });
});

describe.concurrent("the operator's", () => {
  const digest = { chat: `telegram:${OWNER}`, prompt: 'digest', cron: '0 9 * * 1-5', agent: 'news' };
  const configWith = (schedules) => ({ schedules, bindings: [], agents: { news: {} } });

  test('follow the config, and keep their place over a restart', async ({ startBot }) => {
    const s = await startBot('telegram', { config: configWith({ digest, gone: digest }) });
    const stored = () => s.sql('SELECT id, paused, next_at FROM schedule ORDER BY id');
    await s.until(async () => (await stored()).length === 2);
    await s.restart('stop', async () => {
      await makeDue(s);
      await s.configure(configWith({ digest }));
    });
    await s.sees(OWNER, 'answer1');
    expect(await s.events('turn_started')).toMatchObject([{ agent: 'news', mode: 'SCHEDULER' }]);
    expect((await s.cli('schedules', 'remove', 'digest')).stderr).toMatch(/comes from .*agate\.yaml/);

    await s.restart('stop', () => s.configure(configWith({ digest: { ...digest, cron: '17 3 * * *' } })));
    await s.until(async () => (await stored())[0].next_at.toISOString().includes('T03:17'));
    expect(await stored()).toHaveLength(1);
  });

  test('are added, listed, paused and removed at the command line', async ({ startBot }) => {
    const s = await startBot('telegram', { start: false });
    const json = async (...args) => JSON.parse((await s.cli('schedules', ...args, '--json')).stdout);
    const add = ['add', 'digest', '--chat', digest.chat, '--zone', 'asia/tokyo'];
    const { id, nextAt } = await json(...add, '--at', '2099-01-31 09:00');
    expect(nextAt).toBe('2099-01-31T00:00:00.000Z');
    expect((await s.cli('schedules', 'list')).stdout).toContain('Sat 2099-01-31 09:00 (Asia/Tokyo)');
    expect(await json('pause', id.toUpperCase())).toMatchObject({ paused: true, chat: digest.chat });
    await json('remove', id);
    expect(await json('list')).toEqual([]);
    expect(await s.cli('schedules', ...add, '--cron', '0 9')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/cron: Write five fields/),
    });
    expect(await s.cli('schedules', 'add', 'digest', '--chat', 'slack:C0123', '--every', '1d')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('no slack token'),
    });
  });

  test('with a mistake name the file and the key', async ({ startBot }) => {
    const s = await startBot('telegram', {
      start: false,
      config: configWith({ digest: { ...digest, cron: '0 99 * * *' } }),
    });
    await expect(s.start()).rejects.toThrow(/agate\.yaml.*schedules\.digest\.cron/);
  });
});
