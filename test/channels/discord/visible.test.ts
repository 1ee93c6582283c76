import { ComponentType as Type } from 'discord.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toIncoming } from '../../../libs/channels/discord/incoming.js';
import { message } from '../../../libs/channels/discord/payloads.js';
import { quoteOf } from '../../../libs/channels/discord/visible.js';

const names = { role: (id) => ({ id, name: 'ops' }), known: () => undefined };
const [alice, bob] = ['alice', 'bob'].map((username, index) => ({ id: String(index + 1), username }));
const bot = { id: '9', username: 'agate', bot: true };
const post = (fields) => ({ id: '100', type: 0, channel_id: '50', author: alice, ...fields });
const quoted = (fields) => quoteOf(message.parse(post(fields)), names).text;
const asked = (fields) => toIncoming(message.parse(post(fields)), { id: '50', type: 0 }, bot.id, names);

const url = 'https://example.com';
const text = (content) => ({ type: Type.TextDisplay, content });
const row = (...components) => ({ type: Type.ActionRow, components });
const button = { type: Type.Button, label: 'Retry', emoji: { name: '🔁' }, custom_id: 'unseen' };
const embed = {
  provider: { name: 'Monitor' },
  author: { name: 'prod', url },
  title: 'Disk full',
  url: `${url}/1`,
  description: 'tell <@&7>',
  fields: [{ name: 'Free', value: '2%' }],
  image: { url, description: 'a graph' },
  footer: { text: 'rule 4' },
  timestamp: '2026-01-02T03:04:05Z',
};
const EMBED = `Monitor\nprod (${url})\nDisk full (${url}/1)\ntell @ops\nFree: 2%\n[image: a graph]\nrule 4 2026-01-02T03:04:05Z`;
const poll = {
  question: { text: 'When?' },
  answers: ['Monday', 'Friday'].map((day, index) => ({ answer_id: index + 1, poll_media: { text: day } })),
};

describe.each([
  ['an embed', { embeds: [embed] }, EMBED],
  ["an embed's components", { embeds: [{ components: [{ type: Type.Container, components: [text('a')] }] }] }, 'a'],
  [
    'buttons',
    { components: [row(button, { type: Type.Button, label: 'Logs', url })] },
    `[button: 🔁 Retry] [button: Logs (${url})]`,
  ],
  [
    'a menu',
    {
      components: [
        row({
          type: Type.StringSelect,
          placeholder: 'Pick',
          options: [{ label: 'a', description: 'b', default: true }],
        }),
      ],
    },
    '[input: Pick, a: b] [value: a]',
  ],
  [
    'a menu of roles',
    { components: [row({ type: Type.RoleSelect, default_values: [{ type: 'role', id: '7' }] })] },
    '[value: @ops]',
  ],
  [
    'an overflow menu',
    {
      components: [
        row({
          type: Type.OverflowMenu,
          groups: [{ label: 'More', components: [{ type: Type.MenuActionItem, label: 'a' }] }],
        }),
      ],
    },
    'More\n[button: a]',
  ],
  [
    'a container',
    {
      components: [
        {
          type: Type.Container,
          components: [
            {
              type: Type.Section,
              components: [text('a'), text('b')],
              accessory: { type: Type.Thumbnail, description: 'c' },
            },
            { type: Type.Separator },
            { type: Type.MediaGallery, items: [{ description: 'd' }, { description: null }] },
            { type: Type.File, file: { url: 'attachment://e.log' } },
          ],
        },
      ],
    },
    'a\nb\n[image: c]\n[image: d]\n[file: e.log]',
  ],
  ['a poll', { poll }, '[poll: When?]\n• Monday\n• Friday'],
  [
    "a poll's votes",
    { poll: { ...poll, results: { answer_counts: [{ id: 2, count: 3 }] } } },
    '[poll: When?]\n• Monday (votes: 0)\n• Friday (votes: 3)',
  ],
  ['a sticker', { sticker_items: [{ name: 'wave' }] }, '[sticker: wave]'],
  [
    'a file',
    { attachments: [{ id: '1', filename: 'a.png', description: 'a chart', size: 1, url }] },
    '[file: a.png, a chart]',
  ],
])('%s', (_, fields, expected) => {
  test('is read in history, in a message that is replied to, and in a forward', () => {
    expect(quoted(fields)).toBe(expected);
    expect(asked({ referenced_message: post(fields) }).quote.text).toBe(expected);
    expect(asked({ message_snapshots: [{ message: fields }] }).quote.text).toBe(expected);
  });
});

test("a question has its poll and its files' descriptions, and a link's preview is only quoted", () => {
  const attachments = [{ id: '1', filename: 'a.png', description: 'a chart', size: 1, url }];
  expect(asked({ content: 'why', poll, attachments, embeds: [embed] })).toMatchObject({
    text: 'why\n[poll: When?]\n• Monday\n• Friday\n[file caption: a chart]',
    quote: { author: 'a link preview', text: EMBED },
  });
});

describe('bounds', () => {
  const nested = (levels) =>
    Array.from({ length: levels }).reduce((inner) => ({ type: Type.Container, components: [inner] }), text('deep'));

  test('nesting', () => {
    expect(quoted({ components: [nested(16)] })).toBe('deep');
    expect(quoted({ components: [nested(17), nested(50_000), text('kept')] })).toBe('kept');
  });

  test('lists and characters', () => {
    expect(quoted({ components: Array(1001).fill(text('a')) }).split('\n')).toHaveLength(1000);
    expect(quoted({ content: 'a'.repeat(100_007) })).toMatch(/^a{100000}… \[7 more characters\]$/);
  });

  test('no value in any field loses the message', () => {
    const keys = [
      ...Object.keys({ ...embed, ...button, ...poll }),
      'components',
      'accessory',
      'options',
      'file',
      'items',
    ];
    const property = fc.property(fc.dictionary(fc.constantFrom(...keys), fc.jsonValue()), (odd) => {
      expect(quoted({ content: 'kept', embeds: [odd], components: [odd], poll: odd })).toContain('kept');
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

test.each([
  ['a leading mention', { content: '<@2> can you look' }, true],
  ['a leading role', { content: '<@&7> can you look' }, true],
  ['@here', { content: '@here lunch' }, true],
  ['a reply to another person', { referenced_message: post({ author: bob }) }, true],
  ['the same with a mention of the bot', { content: 'ask <@9>', referenced_message: post({ author: bob }) }, undefined],
  ['a later mention', { content: 'what did <@2> mean' }, undefined],
  ['a reply to oneself', { referenced_message: post({}) }, undefined],
  ['a reply to the bot', { referenced_message: post({ author: bot }) }, undefined],
  ["a reply to a webhook's alert", { referenced_message: post({ author: bob, webhook_id: '3' }) }, undefined],
])('whether %s addresses others', (_, fields, expected) => {
  expect(asked(fields).addressesOthers).toBe(expected);
});
