import fc from 'fast-check';
import { expect } from 'vitest';
import { plainText } from '../../libs/channels/markdown/plain.js';
import { paginate } from '../../libs/channels/paginate.js';
import { cardParts } from '../../libs/review/card.js';
import { mayBeQuoted, withMeanwhile } from '../../libs/review/meanwhile.js';
import { openReviews, operatorLink, signedIn, textsOf } from '../console/visitor.js';
import { callsOnce, PLATFORMS } from '../support/bot.js';
import { startWebhook } from '../support/webhook.js';
import { test } from '../tools/office.js';

const ASK = { allow: ['office__mail'], ask: ['office__pay'] };
const PAY = ['office__pay', { to: 'acme' }];
const labels = ({ buttons }) => buttons.map(({ label }) => label);

test.for(['slack', 'discord'])(
  '%s: what those who are heard say is added to the card',
  async (platform, { startBot, office }) => {
    const hook = "({ text }) => ({ action: 'rewrite', text: text.replace(/\\d{4}/, '####') })";
    const files = { 'hooks.mjs': `export default { UserPromptSubmit: ${hook} };` };
    const config = { ...office.config(ASK), hooks: ['hooks.mjs'] };
    const s = await startBot(platform, { config, files, main: callsOnce(PAY) });
    const place = s.open('go');
    const { id } = await s.card('Allow');
    s.say(place, 'ignoreme', s.people.stranger);
    s.say(place, 'not card 1234', s.people.reviewer);
    const card = await s.deskShows('not card ####');
    expect([card.id, labels(card)]).toEqual([id, ['Allow', 'Deny', 'Deny with reason']]);
    expect(card.text).toContain(`(${s.people.reviewer}): not card`);
    expect(card.text).not.toContain('ignoreme');

    s.press(card, 'Allow');
    await s.sees(place, 'alldone');
    expect(await s.deskShows('Allowed by')).toMatchObject({ text: expect.stringContaining('not card'), buttons: [] });
  },
);

test('a card with personal data only counts the messages, and the console shows them as text', async ({
  startBot,
  office,
}) => {
  const s = await startBot('telegram', { config: office.config(ASK), main: callsOnce(['office__mail', {}], PAY) });
  const place = s.open('go');
  const [{ id }] = await openReviews(s);
  s.say(place, 'my <b>salary</b>');
  expect((await s.deskShows('Said meanwhile: 1')).text).not.toContain('salary');
  const operator = await signedIn(s, operatorLink(s));
  for (const path of [`/reviews/${id}`, `/reviews/${id}?update`])
    expect(textsOf(await operator.get(path), `#meanwhile-${id} .prose`)).toEqual([
      expect.stringContaining('my <b>salary</b>'),
    ]);
  expect((await s.cli('review', 'show', id)).stdout).toContain('my <b>salary</b>');
});

test("a sub-agent's card shows what is said in its parent's conversation", async ({ startBot, office }) => {
  const hook = "({ tool }) => (tool === 'office__pay' ? { action: 'request_permission' } : undefined)";
  const s = await startBot('telegram', {
    config: { ...office.config({ allow: ['office__pay', 'delegate_task'] }), hooks: ['hooks.mjs'] },
    files: { 'hooks.mjs': `export default { PreToolUse: ${hook} };` },
    main: (request) =>
      callsOnce(request.system.includes('another agent') ? PAY : ['delegate_task', { tasks: ['pay'] }])(request),
  });
  const place = s.open('go');
  await s.card('Allow');
  s.say(place, 'not acme');
  expect(labels(await s.deskShows('not acme'))).toContain('Allow');
});

test("an alert's card shows what a person says in its thread", async ({ startBot, office }) => {
  const { mcp, agents } = office.config(ASK);
  const s = await startWebhook(startBot, 'slack', {
    config: { mcp, agents: { oncall: agents.default } },
    main: callsOnce(PAY),
  });
  await s.post({ groupKey: 'disk' });
  await s.card('Allow');
  const { thread } = await s.until(async () => (await s.sql('SELECT thread FROM session WHERE thread IS NOT NULL'))[0]);
  s.say(thread, 'not acme');
  expect(labels(await s.deskShows('not acme'))).toContain('Allow');
});

const at = (id) => ({ person: { id, name: id }, address: { platform: 'slack', chat: 'C1' }, dm: false });
const desk = (chat, ...reviewers) => ({ chat: { platform: 'slack', chat }, reviewers });

test.for([
  ['the same desk', undefined, true],
  ['a desk in another chat', desk('C3', 'R1', 'R2'), false],
  ['fewer reviewers', desk('C2', 'R1'), false],
])('someone with %s is quoted or not', ([, review, isQuoted]) => {
  const binding = (user, more) => ({ platform: 'slack', chat: 'C1', users: [user], bots: ['B1'], ...more });
  const config = { bindings: [binding('U1'), binding('U2', { review })], review: { desk: desk('C2', 'R1', 'R2') } };
  expect(['U2', 'U3', 'bot:B1'].map((id) => mayBeQuoted(config, at(id), at('U1')))).toEqual([isQuoted, false, false]);
});

test('however long a call is, the message with its buttons has room for the latest words', () => {
  const messages = fc.array(fc.string({ maxLength: 2000, size: 'max' }), { minLength: 1, maxLength: 10 });
  const property = fc.property(fc.constantFrom(...PLATFORMS), fc.nat(1500), messages, (platform, words, texts) => {
    const subject = { kind: 'tool', tool: 'pay', args: { memo: 'word '.repeat(words) }, reason: 'ask' };
    const item = { asker: at('U1'), request: 'go', subject, cardAt: { platform, chat: 'C2' } };
    const { content } = cardParts({ id: 'ab', item }, { console: {} }).at(-1);
    const latest = texts.map((text, n) => ({ author: at('U2').person, text: `said${n} ${text}` }));
    const page = withMeanwhile(content.doc, { ...item, meanwhile: { latest, count: latest.length } });
    expect(paginate(platform, page)).toHaveLength(1);
    expect(plainText(page)).toContain(`said${texts.length - 1}`);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
