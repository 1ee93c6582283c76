import { describe, expect, test } from 'vitest';
import { toIncoming } from '../../../libs/channels/telegram/incoming.js';
import { updateSchema } from '../../../libs/channels/telegram/update.js';
import { BOT } from '../../fakes/telegram/chats.js';
import { userOf } from '../../fakes/telegram/people.js';

const URL = 'https://example.com/a';
const [NOON, NOON_UTC] = [1_798_372_800, '2026-12-27T12:00:00.000Z'];
const ANN = { id: 2, is_bot: false, first_name: 'Ann' };
const POINT = { latitude: 35.7, longitude: 139.7 };

const post = (fields) => ({ message_id: 9, date: 1, chat: { id: -5, type: 'group' }, from: userOf(1), ...fields });
const read = (fields) => toIncoming(updateSchema.parse({ message: post(fields) }).message, BOT);
const replyTo = (parent, fields = {}) =>
  read({ text: 'why', reply_to_message: post({ from: ANN, ...parent }), ...fields });
const link = (length) => [{ type: 'text_link', offset: 0, length, url: URL }];
const photo = (file_id) => [{ file_id, width: 1, height: 1 }];
const paragraph = (...text) => ({ type: 'paragraph', text });
const rich = (...blocks) => ({ rich_message: { blocks } });

const POLL = {
  question: 'Lunch?',
  description: 'See the menu',
  description_entities: link(3),
  media: { location: POINT },
  options: [
    { persistent_id: 'y', text: 'Yes', voter_count: 2, media: { link: { url: URL } } },
    { persistent_id: 'n', text: 'No', voter_count: 0 },
  ],
  is_closed: true,
  correct_option_ids: [0],
  explanation: 'It is noon',
};
const CHECKLIST = {
  title: 'Release',
  tasks: [
    { id: 1, text: 'Tag', completed_by_user: ANN, completion_date: NOON },
    { id: 2, text: 'Ship', text_entities: link(4), completion_date: 0 },
  ],
};
const DRAW = { winner_count: 2, winners_selection_date: NOON };

const SHOWN = [
  [`See (${URL}) this`, { caption: 'See this', caption_entities: link(3) }],
  [
    `at noon (${NOON_UTC})`,
    { text: 'at noon', entities: [{ type: 'date_time', offset: 3, length: 4, unix_time: NOON }] },
  ],
  [`look\n[Link: ${URL}]`, { text: 'look', link_preview_options: { url: URL } }],
  ['example.com/a', { text: 'example.com/a', link_preview_options: { url: URL } }],
  ['[Sticker: 👍]', { sticker: { emoji: '👍' } }],
  ['[Location: 35.7, 139.7]', { location: POINT }],
  ['[Location: Cafe, 1 High St (35.7, 139.7)]', { venue: { title: 'Cafe', address: '1 High St', location: POINT } }],
  ['[Contact: Ann, +1555]\nORG:Quince', { contact: { first_name: 'Ann', phone_number: '+1555', vcard: 'ORG:Quince' } }],
  ['[Dice: 🎲 4]', { dice: { emoji: '🎲', value: 4 } }],
  ['[A story from News, which bots cannot open]', { story: { chat: { title: 'News' } } }],
  ['[Game: Go]\nStones\nAnn leads', { game: { title: 'Go', description: 'Stones', text: 'Ann leads' } }],
  ['[Paid media, for 5 Stars]', { paid_media: { star_count: 5, paid_media: [{ type: 'preview' }] } }],
  [
    '[Invoice: Tea, for 145 of the smallest unit of USD]\nGreen',
    { invoice: { title: 'Tea', description: 'Green', currency: 'USD', total_amount: 145 } },
  ],
  [
    `[Closed poll: Lunch?]\nSee (${URL}) the menu\n[Location: 35.7, 139.7]\n- Yes (votes: 2, correct) [Link: ${URL}]\n- No (votes: 0)\nIt is noon`,
    { poll: POLL },
  ],
  [`[Checklist: Release]\n[x] Tag (done by Ann)\n[ ] Ship (${URL})`, { checklist: CHECKLIST }],
  [
    `[Giveaway for 2, drawn at ${NOON_UTC}]\nPrizes: Mugs, 50 Stars\nFor members of: News`,
    { giveaway: { ...DRAW, prize_description: 'Mugs', prize_star_count: 50, chats: [{ title: 'News' }] } },
  ],
  [`[Giveaway for 2, drawn at ${NOON_UTC}]\nWinners: Ann`, { giveaway_winners: { ...DRAW, winners: [ANN] } }],
  [
    `Disk full\n[Button: Runbook (${URL})] [Button: Mute]\n[Button: Copy (df -h)]`,
    {
      text: 'Disk full',
      reply_markup: {
        inline_keyboard: [
          [
            { text: 'Runbook', url: URL },
            { text: 'Mute', callback_data: 'hidden' },
          ],
          [{ text: 'Copy', copy_text: { text: 'df -h' } }],
        ],
      },
    },
  ],
  [
    'Totals\na | bc\nd',
    rich(paragraph('Totals'), {
      type: 'table',
      cells: [[{ text: 'a' }, { text: ['b', { type: 'bold', text: 'c' }] }], [{ text: 'd' }]],
    }),
  ],
  [
    '1. [x] Tag\n2. Ship',
    rich({
      type: 'list',
      items: [
        { label: '1.', has_checkbox: true, is_checked: true, blocks: [paragraph('Tag')] },
        { label: '2.', blocks: [paragraph('Ship')] },
      ],
    }),
  ],
  [
    'More\nTo be\nAnn',
    rich({ type: 'details', summary: 'More', blocks: [{ type: 'pullquote', text: 'To be', credit: 'Ann' }] }),
  ],
  [
    '[Location: 35.7, 139.7]\nHere\nMaps',
    rich({ type: 'map', location: POINT, caption: { text: 'Here', credit: 'Maps' } }),
  ],
  [
    '10^(2) 👍 x=1',
    rich(
      paragraph('10', { type: 'superscript', text: '2' }, ' ', { type: 'custom_emoji', alternative_text: '👍' }, ' ', {
        type: 'mathematical_expression',
        expression: 'x=1',
      }),
    ),
  ],
  [
    `docs (${URL}), mail (a@example.com)`,
    rich(
      paragraph({ type: 'url', text: 'docs', url: URL }, ', ', {
        type: 'email_address',
        text: 'mail',
        email_address: 'a@example.com',
      }),
    ),
  ],
  [
    `[Button: Mute]\n[Button: Open (${URL})]`,
    rich(paragraph({ type: 'button', button: { text: 'Mute', callback_data: 'hidden' } }), {
      type: 'buttons',
      buttons: [{ text: 'Open', web_app: { url: URL } }],
    }),
  ],
];

describe('all that a message shows', () => {
  test.each(SHOWN)('%j is read in a question, a forward and a quote', (text, fields) => {
    expect(read(fields).text).toBe(text);
    expect(read({ ...fields, forward_origin: { sender_user: ANN } }).text).toBe(`[Forwarded from Ann]\n${text}`);
    expect(replyTo(fields).quote).toEqual({ author: 'Ann', text });
  });

  test('a caption stays a command beside the title of its track', () => {
    const audio = { file_id: 'f', title: 'Tides', performer: 'Ann' };
    expect(read({ caption: '/ask who', audio }).text).toBe('!ask who\n[Audio: Tides by Ann]');
  });

  test('a rich message can mention the bot, or another person', () => {
    const to = (name) => read(rich(paragraph({ type: 'mention', text: `@${name}`, username: name }, ', why')));
    expect(to('agate_bot')).toMatchObject({ text: 'why', addressed: true });
    expect(to('ann')).toMatchObject({ text: '@ann, why', addressed: false, addressesOthers: true });
  });

  test.each([
    [rich({ type: 'collage', blocks: [{ photo: photo('a') }, { photo: photo('b') }] }), 'photo-9.jpg photo-9-2.jpg'],
    [rich({ type: 'document', document: { file_id: 'a', file_name: 'q1.csv' } }), 'q1.csv'],
    [{ live_photo: { photo: photo('a') } }, 'photo-9.jpg'],
    [{ animation: { file_id: 'a' }, document: { file_id: 'a', file_name: 'cat.mp4' } }, 'cat.mp4'],
    [{ poll: { question: 'Which?', options: [{ text: 'This', media: { photo: photo('a') } }] } }, 'photo-9.jpg'],
  ])('the files of %j are %s', (fields, names) => {
    expect(
      read(fields)
        .files.map(({ name }) => name)
        .join(' '),
    ).toBe(names);
  });

  test.each([
    ['Ann', { type: 'hidden_user', sender_user_name: 'Ann' }],
    ['Ops (on call)', { type: 'chat', sender_chat: { title: 'Ops' }, author_signature: 'on call' }],
    ['News (Ann)', { type: 'channel', chat: { title: 'News' }, author_signature: 'Ann' }],
  ])('a forward names its origin as %j', (author, forward_origin) => {
    expect(read({ text: 'hi', forward_origin }).text).toBe(`[Forwarded from ${author}]\nhi`);
    expect(replyTo({ text: 'hi', forward_origin }).quote.author).toBe(author);
  });
});

describe('a reply', () => {
  test('quotes a file with its caption, after any passage that was selected', () => {
    const parent = { caption: 'the March totals', document: { file_id: 'f', file_name: 'q1.csv' } };
    const whole = '[File: q1.csv]\nthe March totals';
    expect(replyTo(parent).quote.text).toBe(whole);
    expect(replyTo(parent, { quote: { text: 'March' } }).quote.text).toBe(`March\n[Selected from:]\n${whole}`);
  });

  test('names the task or the option that it is about', () => {
    expect(replyTo({ checklist: CHECKLIST }, { reply_to_checklist_task_id: 2 }).quote.text).toMatch(
      /^Ship\n\[Selected/,
    );
    expect(replyTo({ poll: POLL }, { reply_to_poll_option_id: 'n' }).quote.text).toMatch(/^No\n\[Selected/);
  });

  test("to another chat's message has its passage, its media and its file", () => {
    const external = (fields, quote?) =>
      read({ text: 'why', quote, external_reply: { origin: { sender_user: ANN }, ...fields } });
    expect(external({}, { text: 'See', entities: link(3) }).quote).toEqual({ author: 'Ann', text: `See (${URL})` });
    expect(external({ location: POINT }).quote.text).toBe('[Location: 35.7, 139.7]');
    expect(external({ photo: photo('a') }).files).toMatchObject([{ ref: 'a', quoted: true }]);
  });

  test('to a story says so', () => {
    expect(read({ text: 'why', reply_to_story: { chat: { title: 'News' } } }).quote.text).toContain(
      'A story from News',
    );
  });

  test.each([
    ['[Pinned]\nThe rules', { pinned_message: post({ text: 'The rules' }) }],
    ['[New title: Quinces]', { new_chat_title: 'Quinces' }],
    ['[Added to a checklist]\n[ ] Test', { checklist_tasks_added: { tasks: [{ text: 'Test' }] } }],
    ['[Added to a poll: Maybe]', { poll_option_added: { option_text: 'Maybe' } }],
    ['[A gift]\nThanks', { gift: { text: 'Thanks' } }],
  ])('quotes the service message %j, which is itself no question', (text, fields) => {
    expect(replyTo(fields).quote.text).toBe(text);
    expect(read(fields)).toBeUndefined();
  });
});
