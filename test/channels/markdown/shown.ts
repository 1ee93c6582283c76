import * as discord from '../../../libs/channels/discord/render.js';
import { layout } from '../../../libs/channels/markdown/layout.js';
import { parseMarkdown } from '../../../libs/channels/markdown/parse.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import { MESSENGERS } from '../../../libs/channels/messengers.js';
import { paginate } from '../../../libs/channels/paginate.js';
import * as slack from '../../../libs/channels/slack/render.js';
import * as telegram from '../../../libs/channels/telegram/render.js';
import { REPEAT_NOTE } from '../../../libs/channels/telegram/send.js';

export const PLATFORMS = MESSENGERS.map(({ platform }) => platform);

// What a reader would see of a page, read back from each platform's wire form without the renderers' help.

const leavesOf = (node) => (node.elements ? node.elements.flatMap(leavesOf) : [node]);

function inSlack(page) {
  const { blocks } = slack.render(layout(page));
  const parts = blocks.flatMap(({ elements }) => elements);
  const leaves = parts.flatMap(leavesOf);
  const numberOf = ({ style, offset = 0 }, index) => (style === 'ordered' ? `${offset + index + 1}. ` : '');
  const textOf = (node) =>
    node.type === 'rich_text_list'
      ? node.elements.map((item, index) => numberOf(node, index) + textOf(item)).join('\n')
      : (node.elements?.map(textOf).join('') ?? node.text ?? node.url);
  return {
    text: parts.map(textOf).join('\n'),
    code: parts.filter(({ type }) => type === 'rich_text_preformatted').map(textOf),
    bold: leaves.filter(({ style }) => style?.bold).map(textOf),
    links: leaves.flatMap(({ url }) => url ?? []),
  };
}

function inDiscord(page) {
  const content = discord.render(layout(page));
  const pieces = content
    .replace(/(?<=^|\n)> ```[\s\S]*?\n> ```|```[\s\S]*?```|^> /gm, (found) =>
      found[0] === '>' ? found.replace(/^> /gm, '') : found,
    )
    .split('```');
  if (pieces.length % 2 === 0) throw new Error(`A fence is left open in: ${content}`);
  const shown = pieces.map((piece, index) => (index % 2 ? piece.slice(piece.indexOf('\n') + 1, -1) : piece));
  const prose = shown.filter((_, index) => index % 2 === 0).join('\n');
  const unmarked = (text) => text.replace(/\(<\S+?>\)|\\(.)|`([^`]+)`|[*~`]/g, '$1$2');
  return {
    text: shown.map((piece, index) => (index % 2 ? piece : unmarked(piece))).join(''),
    code: shown.filter((_, index) => index % 2),
    bold: [...prose.matchAll(/\*\*(.+?)\*\*/g)].map(([, text]) => unmarked(text)),
    links: [...prose.matchAll(/(?<!\\)<(https?:\S+?)>/g)].map(([, url]) => url),
  };
}

function inTelegram(page) {
  const { text, entities } = telegram.render(layout(page));
  const under = (wanted) =>
    entities.filter(({ type }) => type === wanted).map(({ offset, length }) => text.slice(offset, offset + length));
  return {
    text,
    code: under('pre'),
    bold: under('bold'),
    links: entities.flatMap(({ url }) => url ?? []),
  };
}

const READERS = { slack: inSlack, discord: inDiscord, telegram: inTelegram };

/** By the platforms' own limits, both as rendered and as the plain text that is sent when markup is refused. */
export const FITS = {
  slack: (page) =>
    JSON.stringify(slack.render(layout(page)).blocks).length <= 12_000 &&
    slack.escapeText(plainText(page)).length <= 12_000,
  discord: (page) => discord.render(layout(page)).length <= 2000 && discord.escapeText(plainText(page)).length <= 2000,
  telegram(page) {
    const { text, entities } = telegram.render(layout(page));
    const fits = (body) => `${REPEAT_NOTE}\n${body}`.length <= 4096;
    return fits(text) && fits(telegram.renderPlain(layout(page))) && entities.length <= 100;
  },
};

export const shownPages = (platform, markdown) =>
  paginate(platform, typeof markdown === 'string' ? parseMarkdown(markdown) : markdown).map((page) => ({
    ...READERS[platform](page),
    fits: FITS[platform](page),
  }));
