import { describe, expect, test } from 'vitest';
import * as discord from '../../../libs/channels/discord/render.js';
import { plainDoc } from '../../../libs/channels/markdown/build.js';
import { layout } from '../../../libs/channels/markdown/layout.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import * as slack from '../../../libs/channels/slack/render.js';
import * as telegram from '../../../libs/channels/telegram/render.js';
import { pingsOf, writtenBy } from '../../fakes/telegram/content.js';
import { PLATFORMS, shownPages } from './shown.js';

describe.each(PLATFORMS)('%s shows', (platform) => {
  const shown = (markdown) => shownPages(platform, markdown);

  test('a long code block with a long opening line in fenced parts that fit', () => {
    const lines = Array.from({ length: 900 }, (_, index) => `  call(${index}, '*');`).join('\n');
    const pages = shown(`\`\`\`js title=${'Q'.repeat(2500)}\n${lines}\n\`\`\``);
    expect(pages.filter(({ fits }) => !fits)).toEqual([]);
    expect(pages.flatMap(({ code }) => code).join('\n')).toBe(lines);
    expect(pages.flatMap(({ text }) => text.match(/Q/g) ?? [])).toHaveLength(2500);
  });

  test.each([
    ['See https://example.com/a_b_c now', 'https://example.com/a_b_c'],
    ['(see https://example.com/a_(b)).', 'https://example.com/a_(b)'],
    ['请看https://example.com/a_b，然后重试', 'https://example.com/a_b'],
    ['[the page][1]\n\n[1]: https://example.com/a_b', 'https://example.com/a_b'],
    ['![a chart](https://example.com/a_b.png)', 'https://example.com/a_b.png'],
  ])('the whole link in %j', (markdown, url) => {
    expect(shown(markdown)).toMatchObject([{ links: [url] }]);
  });

  test.each(['tg://user?id=1', 'javascript:alert', 'file:///notes.txt'])('a link to %s as text', (url) => {
    expect(shown(`[here](${url})`)).toMatchObject([{ links: [], text: `here (${url})` }]);
  });

  test('bold that ends in Chinese punctuation, with no stray asterisks', () => {
    expect(shown('**注意：**请重试')).toMatchObject([{ bold: ['注意：'], text: '注意：请重试' }]);
  });

  test('bold around a product, a dunder name or a number, with no stray marks', () => {
    expect(shown('**2*3**, **__init__.py**, __word__, **4**')).toMatchObject([{ text: '2*3, __init__.py, word, 4' }]);
  });

  test('a table in monospace, padded by display width', () => {
    const table = ['Name   |  N', '-------+---', '日本語 |  1', '👍     | 20'].join('\n');
    expect(shown('| Name | N |\n|---|--:|\n| 日本語 | 1 |\n| 👍 | 20 |')).toMatchObject([{ code: [table] }]);
  });

  test("a long table's header on each of its pages", () => {
    const pages = shown(`| Name | N |\n|---|---|\n${'| a name that takes some room | 1 |\n'.repeat(400)}`);
    expect(pages.length).toBeGreaterThan(1);
    for (const { code } of pages) expect(code).toEqual([expect.stringMatching(/^Name +\| N\n/)]);
  });

  test.each([
    'Type @everyone, or write to help@example.org',
    'Use <!channel>, <@U0123ABCD> or <@&123>',
    'if a < b && c > d then <b>x</b>',
    'snake_case_name costs ~5 or ~6, and 2 * 3 * 4',
    '2*3*4 = 24, and 2**3 < 3**2',
    '__init__.py, pkg/__main__.py and __init_subclass__',
    '#',
  ])('%j as typed', (text) => {
    expect(shown(text)).toMatchObject([{ text }]);
  });

  test('an answer that is only a number and a full stop', () => {
    expect(shown('42.')).toMatchObject([{ text: '42.' }]);
  });

  test('control characters and half characters by their symbols', () => {
    expect(shown('a\u001bb\ud83dc')).toMatchObject([{ text: 'a␛b\ufffdc' }]);
  });

  test.each(['', ' \n\t', '\u200b'])('no page for %j', (text) => {
    expect(shown(text)).toEqual([]);
  });
});

const SAMPLE = parseMarkdown('# Plan\n\n3. *one*\n   - [x] ~~two~~\n\n> [a](https://example.com) `b`\n\n```ts\nc\n```');
const MENTIONS = '@everyone <!channel> <@U1> @some**one** /new `@code` [@label](tg://user?id=1) help@example.org';

describe('Slack', () => {
  test('gets native lists, quotes and code', () => {
    expect(slack.render(layout(SAMPLE)).blocks[0].elements).toMatchObject([
      { type: 'rich_text_section', elements: [{ text: 'Plan', style: { bold: true } }] },
      { type: 'rich_text_list', style: 'ordered', offset: 2, indent: 0 },
      { type: 'rich_text_list', style: 'bullet', indent: 1 },
      { type: 'rich_text_quote', elements: [{ type: 'link', text: 'a' }, { text: ' ' }, { style: { code: true } }] },
      { type: 'rich_text_preformatted', elements: [{ text: 'c' }] },
    ]);
  });

  test('gets two paragraphs of 7,000 characters as two messages', () => {
    const paragraphs = ['a', 'b'].map((letter) => `${letter.repeat(9)} `.repeat(700).trim());
    expect(shownPages('slack', paragraphs.join('\n\n')).map(({ text }) => text)).toEqual(paragraphs);
  });

  test('gets no element that pings, and an escaped notification', () => {
    const { blocks, text } = slack.render(layout(parseMarkdown(MENTIONS)));
    expect(new Set(blocks[0].elements[0].elements.map(({ type }) => type))).toEqual(new Set(['text', 'link']));
    expect(text).toContain('&lt;!channel&gt; &lt;@U1&gt;');
  });
});

describe('Discord', () => {
  test('gets its own Markdown, with previews suppressed', () => {
    expect(discord.render(layout(SAMPLE))).toBe(
      '# Plan\n\n3. *one*\n   - ☑ ~~two~~\n\n> [a](<https://example.com>) `b`\n\n```ts\nc\n```',
    );
  });

  test('cannot have a fence closed by the code in it', () => {
    expect(discord.render(layout(parseMarkdown('````md\n```js\nx\n```\n````'))).match(/```/g)).toHaveLength(2);
  });

  test("gets Agate's own text with every mark escaped", () => {
    expect(discord.render(layout(plainDoc('# ||a|| <@1> [b](c)\n-# d')))).toBe(
      '\\# \\|\\|a\\|\\| \\<@1> \\[b](c)\n\\-# d',
    );
  });

  test('shows the address of a link whose label is another address', () => {
    expect(discord.render(layout(parseMarkdown('[https://a.example](https://b.example)')))).toBe(
      '<https://a.example> (<https://b.example>)',
    );
  });
});

describe('Telegram', () => {
  test('gets text with entities', () => {
    const { text, entities } = telegram.render(layout(SAMPLE));
    expect(text).toBe('Plan\n\n3. one\n   • ☑ two\n\na b\n\nc');
    expect(entities.map(({ type, offset, length }) => [type, text.slice(offset, offset + length)])).toEqual([
      ['bold', 'Plan'],
      ['italic', 'one'],
      ['strikethrough', 'two'],
      ['blockquote', 'a b'],
      ['text_link', 'a'],
      ['code', 'b'],
      ['pre', 'c'],
    ]);
  });

  test('finds no mention or command in it', () => {
    const { entities } = writtenBy(telegram.render(layout(parseMarkdown(MENTIONS))));
    expect(new Set(entities.map(({ type }) => type))).toEqual(new Set(['code']));
  });

  test('finds no mention in the plain form either, which keeps mail addresses', () => {
    const text = telegram.renderPlain(layout(parseMarkdown(MENTIONS)));
    expect(pingsOf(writtenBy({ text }))).toEqual([]);
    expect(text).toContain('help@example.org');
  });
});

test.each([
  ['[a](https://example.com "a title")', 'a (https://example.com) (a title)'],
  ['[unused]: https://example.com', '[unused]: https://example.com'],
  ['a[^1]\n\n[^1]: a note', 'a[1]\n\n[1] a note'],
  ['a\n\n<!-- a comment -->', 'a\n\n<!-- a comment -->'],
  ['| a |\n|---|\n| b | extra |', 'a\n--+------\nb | extra'],
])('what Markdown would hide in %j is shown', (markdown, text) => {
  expect(plainText(parseMarkdown(markdown))).toBe(text);
});
