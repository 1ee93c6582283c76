// A whole bot in a Telegram group.
import { describe } from 'vitest';
import { FINAL_FAIL, promptOf, test, toolResults } from '../support/bot.js';
import { obeying } from '../support/group.js';
import { atRest, never } from './people.js';

const [GROUP, SUPERGROUP] = [-4001, -1_000_800];
const [ASKER, REVIEWER] = [100_001, 100_002];

const boundTo = (chat, more = {}) => ({ bindings: [{ chat: `telegram:${chat}`, users: '*' }], ...more });
const write = (s, chatId, text, more = {}) => s.server.pushMessage({ userId: ASKER, chatId, text, ...more }).message_id;
const upgrade = (s) => s.server.upgradeGroup({ userId: ASKER, chatId: GROUP, toChatId: SUPERGROUP });
const cardIn = (s, chatId) => s.until(() => s.shown(chatId).find(({ buttons }) => buttons.length > 0));
const approve = (s, chatId, { id }) =>
  s.server.pressButton({ userId: REVIEWER, chatId, messageId: id, label: 'Approve' });

describe.concurrent('in a group', () => {
  test("only an answer's first part is a reply to its question", async ({ startBot, expect }) => {
    const text = `${'word '.repeat(1000)}theend`;
    const s = await startBot('telegram', { config: boundTo(GROUP), main: () => ({ text }) });
    write(s, GROUP, 'lunch?');
    const question = write(s, GROUP, '@agate_bot tell me all');
    await s.sees(GROUP, 'theend');
    await atRest(s);
    expect(s.shown(GROUP).map((each) => each.reply_to_message?.message_id)).toEqual([question, undefined]);
  });

  test('a held answer replies to its own question, after a restart too', async ({ startBot, expect }) => {
    const s = await startBot('telegram', { config: boundTo(GROUP), judge: () => FINAL_FAIL });
    const question = write(s, GROUP, '/ask why');
    const card = await s.card('Approve');
    write(s, GROUP, '/status');
    await s.settled();
    await s.restart();
    s.press(card, 'Approve');
    await s.sees(GROUP, 'answer1');
    await atRest(s);
    expect(s.shown(GROUP).at(-1).reply_to_message.message_id).toBe(question);
  });

  test("a mention that is edited in gets one answer, which knows its topic's title", async ({ startBot, expect }) => {
    const s = await startBot('telegram', { config: boundTo(SUPERGROUP) });
    const threadId = s.server.openTopic({ userId: REVIEWER, chatId: SUPERGROUP, name: 'ECONNRESET on deploy' });
    const messageId = write(s, SUPERGROUP, 'why is that', { threadId });
    s.server.editMessage({ chatId: SUPERGROUP, messageId, text: '@agate_bot why is that' });
    await s.sees(SUPERGROUP, 'answer1');
    s.server.editMessage({ chatId: SUPERGROUP, messageId, text: '@agate_bot why is that, please' });
    await s.until(() => s.server.pendingUpdates().length === 0);
    await s.settled();
    await atRest(s);
    expect(s.shown(SUPERGROUP)).toMatchObject([{ text: 'answer1', reply_to_message: { message_id: messageId } }]);
    expect(promptOf(s.asked('main')[0])).toMatch(/ECONNRESET on deploy.*why is that/s);
  });
});

describe.concurrent('after a group has become a supergroup', () => {
  const deskInGroup = { review: { chat: `telegram:${GROUP}`, reviewers: [REVIEWER] } };

  test('its desk gets cards, takes presses and shows the decision', async ({ startBot, expect }) => {
    const s = await startBot('telegram', { config: deskInGroup, judge: () => FINAL_FAIL });
    upgrade(s);
    const place = s.open('why');
    const card = await cardIn(s, SUPERGROUP);
    await s.settled();
    await s.restart();
    approve(s, SUPERGROUP, card);
    await s.sees(place, 'answer1');
    await s.sees(SUPERGROUP, 'Approved');
    expect(s.shown(SUPERGROUP)).toMatchObject([{ id: card.id, buttons: [] }]);
  });

  test('a card from before is decided, and both the decision and the answer arrive', async ({ startBot, expect }) => {
    const s = await startBot('telegram', { config: boundTo(GROUP, deskInGroup), judge: () => FINAL_FAIL });
    write(s, GROUP, '/ask why');
    const card = await cardIn(s, GROUP);
    await atRest(s);
    await s.settled();
    await s.restart('stop', () => upgrade(s));
    approve(s, GROUP, card);
    await s.until(() => s.shown(SUPERGROUP).length === 2);
    await s.settled();
    expect(s.texts(SUPERGROUP)).toEqual([expect.stringContaining('Approved'), 'answer1']);
  });

  test('`sendTo` reaches it by its old id', async ({ startBot, expect }) => {
    const chat = `telegram:${GROUP}`;
    const s = await startBot('telegram', {
      config: { agents: { default: { sendTo: chat, tools: { allow: ['send_message'] } } } },
      main: obeying({ send: { name: 'send_message', input: { chat, text: 'the build is green' } } }),
    });
    upgrade(s);
    await s.sees(s.open('do-send'), 'didsend');
    await s.settled();
    expect(s.texts(SUPERGROUP)).toEqual(['the build is green']);
  });

  test.for([GROUP, SUPERGROUP])(
    'with %i in the config, its schedules run with its memories, and can be stopped',
    async (configured, { startBot, expect }) => {
      const agents = { default: { tools: { allow: ['*_schedule', '*_memory'] } } };
      const schedules = { digest: { chat: `telegram:${configured}`, prompt: 'do-recall', every: '1d' } };
      const s = await startBot('telegram', {
        config: boundTo(GROUP, { agents }),
        main: obeying({
          save: { name: 'save_memory', input: { text: 'The cat is Miso' } },
          plan: { name: 'create_schedule', input: { prompt: 'do-recall', every: '1d' } },
          recall: { name: 'search_memory', input: { query: '' } },
        }),
      });
      for (const word of ['save', 'plan']) {
        write(s, GROUP, `/ask do-${word}`);
        await s.sees(GROUP, `did${word}`);
      }
      upgrade(s);
      await s.until(() => s.server.pendingUpdates().length === 0);
      await s.restart('stop', () => s.configure(boundTo(configured, { agents, schedules })));
      await s.until(async () => (await s.sql('SELECT FROM schedule')).length === 2);

      await s.sql("UPDATE schedule SET next_at = date_trunc('milliseconds', now())");
      await s.until(() => s.count(SUPERGROUP, 'didrecall') === 2);
      const recalled = s.asked('main').flatMap(toolResults).slice(-2);
      expect(recalled.map(({ text }) => text.includes('Miso'))).toEqual([true, true]);
      write(s, SUPERGROUP, '/memory');
      await s.sees(SUPERGROUP, 'Miso');

      s.main = never;
      const asked = s.asked('main').length;
      await s.sql("UPDATE schedule SET next_at = date_trunc('milliseconds', now()) WHERE source = 'chat'");
      await s.until(() => s.asked('main').length > asked);
      write(s, SUPERGROUP, '/stop');
      await s.sees(SUPERGROUP, 'Stopped');
    },
  );
});
