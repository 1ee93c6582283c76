import { expect } from 'vitest';
import { admit } from '../../libs/admission/admission.js';
import { admitDeletion } from '../../libs/admission/changes.js';
import { silentLog } from '../../libs/core/log.js';
import { openStore } from '../../libs/store/store.js';
import { FINAL_FAIL, gate, promptOf, test } from '../support/bot.js';

/** Hands events straight to admission, as an adapter would, beside a running bot that answers them. */
async function thread(startBot, onTestFinished, options = {}) {
  const s = await startBot('slack', options);
  const store = openStore(s.databaseUrl, silentLog);
  onTestFinished(store.close);
  const place = s.open('first');
  await s.until(() => s.asked('main').length > 0);
  const [first] = await s.sql('SELECT source, chat, message_id FROM inbox');
  const address = { platform: 'slack', chat: first.chat, thread: place };
  const context = {
    store,
    config: {
      bindings: [{ platform: 'slack', chat: first.chat, users: '*' }],
      review: {},
      limits: { messageCharacters: 1000, messagesPerMinute: 60, backlog: 100 },
    },
    moved: new Map(),
    redact: (text) => text,
    telemetry: { received() {} },
    stored() {},
    async checkGroups() {},
  };
  const origin = { account: first.source, address, place: 'thread', author: { id: s.people.asker, name: 'asker' } };
  return Object.assign(s, {
    place,
    firstId: first.message_id,
    write: (id, text, more = {}) =>
      admit(context, {
        ...origin,
        id,
        text,
        sentAt: new Date(Date.now() + 1000),
        addressed: false,
        files: [],
        ...more,
      }),
    remove: (id) => admitDeletion(context, { ...origin, id }),
    kinds: async () => (await s.sql('SELECT kind FROM inbox ORDER BY seq')).map(({ kind }) => kind).slice(1),
  });
}

test('a message is a question once, from when it first addresses the bot', async ({ startBot, onTestFinished }) => {
  const s = await thread(startBot, onTestFinished);
  const edit = { addressed: true, edited: true };
  await s.write('1', '@colleague do you know?', { addressesOthers: true });
  expect(await s.kinds()).toEqual(['context']);
  await s.write('1', 'do you know?', edit);
  await s.write('1', 'do you know, then?', edit);
  await s.write(s.firstId, 'first, reworded', edit);
  await s.write('2', 'from last week', { ...edit, sentAt: new Date(Date.now() - 7 * 86_400_000) });
  expect(await s.kinds()).toEqual(['context', 'message']);
});

test('deleting a waiting question leaves the running one alone', async ({ startBot, onTestFinished }) => {
  const slow = gate();
  const s = await thread(startBot, onTestFinished, { main: (_, n) => slow.after({ text: `answer${n}` }) });
  await s.write('1', 'never mind');
  await s.remove('1');
  slow.open();
  await s.sees(s.place, 'answer1');
  await s.settled();
  expect(s.asked('main').map(({ aborted }) => aborted)).toEqual([undefined]);
  expect((await s.sql('SELECT outcome FROM turn ORDER BY last_seq')).map(({ outcome }) => outcome)).toEqual([
    'answered',
    'stopped',
  ]);
  expect(s.count(s.place, 'Stopped')).toBe(0);
});

test('deleting a question withdraws its held answer', async ({ startBot, onTestFinished }) => {
  const s = await thread(startBot, onTestFinished, { judge: () => FINAL_FAIL });
  await s.card('Approve');
  await s.remove(s.firstId);
  await s.deskShows('Withdrawn');
});

test('the model and the judge know the local date, outside the cached prefix', async ({ startBot }) => {
  const s = await startBot('telegram', { config: { timezone: 'Asia/Kathmandu' } });
  await s.sees(s.open('what day is it?'), 'answer1');
  for (const request of s.model.requests) {
    expect(promptOf(request)).toMatch(/day \d{4}-\d\d-\d\d \d\d:\d\d \(Asia\/Kathmandu\)/);
    expect(request.system).not.toContain('Kathmandu');
  }
});
