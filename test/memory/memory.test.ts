import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { indexTerms, queryTerms } from '../../libs/memory/terms.js';
import { audienceFor, audiencesOf } from '../../libs/turns/audience.js';
import { atRest } from '../gateway/people.js';
import { FINAL_FAIL, PLATFORMS, verdict } from '../support/bot.js';
import { calling } from '../support/tool-calls.js';
import { test } from '../tools/office.js';

const config = { agents: { default: { tools: { allow: ['*_memory'] } } } };

const use = async (s, user, ...calls) => (await calling(s, () => s.open('please', user), ...calls)).results;
const save = (s, user, ...texts) => use(s, user, ...texts.map((text) => ['save_memory', { text }]));
const recall = (s, user, query) => use(s, user, ['search_memory', { query }], ['search_history', { query }]);
const indexed = (s) =>
  s.until(
    async () => (await s.sql("SELECT FROM turn WHERE outcome = 'answered' AND NOT indexed")).length === 0,
    'the indexer',
  );
const SLASH = { slack: { name: 'agate', subcommand: 'memory' } };
const NOTHING = expect.stringContaining('Nothing matches');

async function converse(s, user, question, answer) {
  s.main = () => ({ text: answer });
  const before = (await s.events('outcome')).length;
  s.open(question, user);
  await s.until(async () => (await s.events('outcome')).length > before);
  await s.settled();
  await indexed(s);
}

describe.concurrent('memory', () => {
  test("two users' memories and conversations never cross", async ({ startBot }) => {
    const s = await startBot('telegram', { config });
    const { asker: ann, reviewer: bob } = s.people;
    await save(s, ann, 'The locker code is 1111');
    await save(s, bob, 'The locker code is 2222');
    await converse(s, ann, 'where is my locker?', 'On floor one');
    await converse(s, bob, 'where is my locker?', 'On floor two');

    const [{ id }] = await s.sql('SELECT id FROM memory WHERE author_id = $1', [ann]);
    expect(await use(s, bob, ['forget_memory', { id }])).toEqual([expect.stringContaining('no memory')]);
    const [anns, bobs] = [(await recall(s, ann, 'lockers')).join(), (await recall(s, bob, 'lockers')).join()];
    expect(anns).toMatch(/1111.*"from".*"at".*floor one/s);
    expect(anns).not.toMatch(/is 2222|floor two/);
    expect(bobs).toMatch(/2222.*floor two/s);
    expect(bobs).not.toMatch(/is 1111|floor one/);
    expect(new Set(s.asked('main').map(({ system, tools }) => JSON.stringify([system, tools]))).size).toBe(1);
  });

  test.for(['slack', 'discord'])(
    "%s: a channel's threads share it, and a DM does not",
    async (platform, { startBot }) => {
      const bindings = (chat) => [chat.binding, { chat: `${platform}:dm`, users: '*' }];
      const s = await startBot(platform, { config: (chat) => ({ ...config, bindings: bindings(chat) }) });
      const { asker, reviewer } = s.people;
      const inDm = (...calls) => calling(s, () => s.server.say({ user: asker, dm: true, text: 'salary' }), ...calls);
      await inDm(['save_memory', { text: 'My salary is private' }]);
      await save(s, asker, 'We deploy on Tuesdays');
      await indexed(s);
      expect((await recall(s, reviewer, 'deploy'))[0]).toContain('Tuesdays');
      expect(await recall(s, asker, 'salary')).toEqual([NOTHING, NOTHING]);
      const { results } = await inDm(['search_memory', { query: '' }]);
      expect(results[0]).toContain('salary');
      expect(results[0]).not.toContain('Tuesdays');
    },
  );

  test('finds Korean, Japanese, Chinese and accented text, and takes any query as words', async ({ startBot }) => {
    const s = await startBot('telegram', { config });
    const facts = [
      ['주간 회의는 화요일입니다', '회의 언제'],
      ['うちの猫はミソです', '猫の名前'],
      ['サーバーは東京にある', 'ｻｰﾊﾞｰ'],
      ['数据库密码每月更换', '密码'],
      ['ประชุมวันอังคาร', 'อังคาร'],
      ['Zoë runs the CAFÉ\u0000', 'cafe'],
      ['Пароль в сейфе', "ПАРОЛЬ' & !(:* \\"],
    ];
    await save(s, undefined, ...facts.map(([text]) => text));
    const results = await use(s, undefined, ...facts.map(([, query]) => ['search_memory', { query }]));
    expect(results.map((result) => JSON.parse(result).text)).toEqual(facts.map(([text]) => text));

    await converse(s, undefined, '배포는 언제 하나요?', `${'Some filler. '.repeat(200)}金曜日に配備します`);
    for (const query of ['배포', '金曜日']) expect((await recall(s, undefined, query))[1]).toContain(query);
    expect(await recall(s, undefined, '&!')).toEqual([NOTHING, NOTHING]);
  });

  test('saving needs a policy, and the first "hi" stays small', async ({ startBot }) => {
    const s = await startBot();
    await converse(s, undefined, 'hi', 'hello');
    expect(s.model.requests.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(10_000);
    expect(await save(s, undefined, 'a fact')).toEqual([expect.stringContaining('not allowed')]);
  });

  test.for([
    ['Approve', 1],
    ['Reject', 0],
  ])('nothing of a held turn is found, and after %s %i of each is', async ([button, count], { startBot }) => {
    const s = await startBot('slack', { config, judge: () => FINAL_FAIL });
    await calling(s, () => s.open('note the zebra'), ['save_memory', { text: 'a zebra' }]);
    const card = await s.card('Approve');
    s.judge = () => verdict();
    await indexed(s);
    expect(await recall(s, undefined, 'zebra')).toEqual([NOTHING, NOTHING]);

    s.press(card, button);
    await s.until(async () => (await s.events('decision')).length > 0);
    await s.settled();
    await indexed(s);
    expect((await recall(s, undefined, 'zebra')).filter((text) => text.includes('zebra'))).toHaveLength(2 * count);
    expect(await s.sql('SELECT FROM memory')).toHaveLength(count);
  });

  test('nothing is kept from a conversation that holds personal data', async ({ startBot, office }) => {
    const s = await startBot('telegram', { config: office.config({ allow: ['office__*', 'save_memory'] }) });
    await converse(s, undefined, 'before', 'public');
    await use(s, undefined, ['office__mail', {}]);
    expect(await save(s, undefined, 'the letter')).toEqual([expect.stringContaining('personal data')]);
    await converse(s, undefined, 'what did it say?', 'a private letter');
    expect(await s.sql('SELECT body FROM exchange UNION ALL SELECT body FROM memory')).toEqual([
      { body: expect.stringContaining('public') },
    ]);
  });

  test('an update whose answer is not sent leaves the memory as it was', async ({ startBot }) => {
    const s = await startBot('telegram', { config });
    const { place } = await calling(s, () => s.open('note it'), ['save_memory', { text: 'The phone is 123' }]);
    const memories = () => s.sql('SELECT id, body, kept, forgotten_in FROM memory');
    const before = await memories();
    const toolCalls = [
      { name: 'forget_memory', input: { id: before[0].id } },
      { name: 'save_memory', input: { text: 'The phone is 456' } },
    ];
    s.main = ({ messages }) => (messages.at(-1).role === 'tool' ? { status: 401 } : { toolCalls });
    s.say(place, 'it is 456 now');
    await s.sees(place, "couldn't get an answer");
    expect(await memories()).toEqual(before);
  });

  test('a rejected answer brings back the memory that it forgot, and the turn that saved it', async ({ startBot }) => {
    const s = await startBot('telegram', { config });
    await calling(s, () => s.open('I like zebras'), ['save_memory', { text: 'Likes zebras' }]);
    await indexed(s);
    const [{ id }] = await s.sql('SELECT id FROM memory');
    const toolCalls = [{ name: 'forget_memory', input: { id } }];
    s.main = ({ messages }) => (messages.at(-1).role === 'tool' ? { text: 'forgotten' } : { toolCalls });
    s.judge = () => FINAL_FAIL;
    const place = s.open('forget that');
    s.press(await s.card('Reject'), 'Reject');
    await s.sees(place, 'rejected');
    s.judge = () => verdict();
    expect((await recall(s, undefined, 'zebra')).join()).toMatch(/Likes zebras.*I like zebras/s);
  });

  test('forgetting a memory also takes the turn that saved it out of the search', async ({ startBot }) => {
    const s = await startBot('telegram', { config });
    await calling(s, () => s.open('I like zebras'), ['save_memory', { text: 'Likes zebras' }]);
    await indexed(s);
    const [memory, history] = await recall(s, undefined, 'zebra');
    expect(history).toContain('I like zebras');
    await use(s, undefined, ['forget_memory', { id: JSON.parse(memory).id }]);
    expect(await s.sql('SELECT FROM memory')).toEqual([]);
    expect(await recall(s, undefined, 'zebra')).toEqual([NOTHING, NOTHING]);
  });

  test.for(PLATFORMS)('%s: !memory lists, finds and deletes, with no model', async (platform, { startBot }) => {
    const s = await startBot(platform, { config });
    const calls = Array.from({ length: 9 }, (_, n) => ['save_memory', { text: `fact${n} **@everyone**` }]);
    const { place } = await calling(s, () => s.open('note these'), ...calls);
    await atRest(s);
    const asked = s.model.requests.length;
    const command = (text) => {
      const before = s.texts(place).length;
      s.say(place, text);
      return s.until(() => s.texts(place)[before]);
    };
    expect(await command('!memory')).toMatch(/fact8 \\?\*\\?\*@everyone.*fact1.*!memory 2 shows/s);
    const [id] = (await command('!memory 2')).match(/^\w+(?=: fact0)/);
    expect(await command('!memory search FACT0')).toContain(id);
    expect(await command(`!Memory DELETE ${id}`)).toContain('is deleted');
    expect(await command('!memory search fact0')).toContain('No memory');
    expect(s.model.requests).toHaveLength(asked);
  });

  test.for(['slack', 'discord'])(
    '%s: the slash command deletes too, and replies in private',
    async (platform, { startBot }) => {
      const s = await startBot(platform, { config });
      const { asker: user } = s.people;
      await save(s, user, 'a fact');
      const [{ id }] = await s.sql('SELECT id FROM memory');
      const [channel] = s.server.channels;
      s.server.command({ user, channel, name: 'memory', text: `delete ${id}`, ...SLASH[platform] });
      const reply = await s.until(() => s.server.messages(channel).find(({ text }) => text.includes('is deleted')));
      expect(reply.visibleTo).toBe(user);
      expect(await s.sql('SELECT FROM memory')).toEqual([]);
    },
  );
});

test('a Discord thread that may be private keeps what is said in it', () => {
  const inThread = (thread) => ({ address: { platform: 'discord', chat: '1', thread } });
  expect(audiencesOf(inThread('9'))).toContain(audienceFor(inThread('5'), '5'));
  expect(audiencesOf(inThread('9'))).not.toContain(audienceFor(inThread('5'), '6'));
  expect(audiencesOf(inThread('5'))).toContain(audienceFor(inThread('5'), '6'));
});

test('any piece of a text without spaces finds it', () => {
  const text = fc.string({ unit: fc.constantFrom(...'猫犬東京のはサーバ회의는'), minLength: 1 });
  fc.assert(
    fc.property(text, text, text, (before, piece, after) => {
      expect(queryTerms(piece)).not.toEqual([]);
      expect(indexTerms(before + piece + after)).toEqual(expect.arrayContaining(queryTerms(piece)));
    }),
    { seed: 7 },
  );
});
