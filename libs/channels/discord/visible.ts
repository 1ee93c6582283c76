// Reads all that a message shows as text: embeds, components, polls and stickers too.

import { ComponentType } from 'discord.js';
import type { Person } from '../../core/address.js';
import type { Quote } from '../channel.js';
import { bounded, joined, lines, linked, named, tagged } from '../visible-text.js';
import type { Directory } from './directory.js';
import type { Body, Component, Embed, Poll, Post, User } from './payloads.js';

export type Names = Pick<Directory, 'role' | 'known'>;

const MARKUP =
  /<(?:@!?(?<user>\d+)|@&(?<role>\d+)|#(?<channel>\d+)|a?(?<emoji>:\w+:)\d+|t:(?<seconds>-?\d{1,12})(?::\w)?|(?<command>\/[-\p{L}\p{N}_ ]+):\d+)>/gu;

export const personOf = (user: User, member?: { nick?: string | null }): Person => ({
  id: user.id,
  name: member?.nick ?? user.global_name ?? user.username,
});

/** Turns Discord's markup for users, roles, channels, emoji, times and commands into what a reader sees. */
export function readable(content: string, users: Body['mentions'], names: Names): string {
  const spelled = content.replace(MARKUP, (_, ...groups: (string | undefined)[]) => {
    const [userId, roleId, channelId, emoji, seconds, command = ''] = groups;
    if (userId) {
      const user = users.find(({ id }) => id === userId);
      return `@${user ? personOf(user, user.member).name : userId}`;
    }
    if (roleId) return `@${names.role(roleId)?.name ?? roleId}`;
    if (channelId) return `#${names.known(channelId)?.name ?? channelId}`;
    if (seconds) return new Date(Number(seconds) * 1000).toISOString();
    return emoji ?? command;
  });
  return bounded(spelled);
}

const MENTION_SIGNS: Partial<Record<string, string>> = { user: '@', role: '@&', channel: '#' };

const labelOf = ({ emoji, label, description }: Pick<Component, 'emoji' | 'label' | 'description'>): string =>
  named(joined(' ', [emoji?.name, label]), description);

function menuMarkup({ placeholder, options = [], default_values: defaults = [] }: Component): string {
  const chosen = [
    ...options.flatMap((option) => (option.default ? option.label : [])),
    ...defaults.map(({ type, id }) => `<${MENTION_SIGNS[type] ?? '@'}${id}>`),
  ];
  return joined(' ', [tagged('input', placeholder, ...options.map(labelOf)), tagged('value', ...chosen)]);
}

function componentMarkup(component: Component): string {
  const {
    type,
    content,
    url,
    description,
    name,
    file,
    items = [],
    groups = [],
    components = [],
    accessory,
  } = component;
  switch (type) {
    case ComponentType.Button:
    case ComponentType.MenuActionItem:
      return tagged('button', linked(labelOf(component), url));
    case ComponentType.Thumbnail:
      return tagged('image', description);
    case ComponentType.MediaGallery:
      return lines(...items.map((item) => tagged('image', item.description)));
    case ComponentType.File:
      return tagged('file', name ?? file?.url.replace(/\?.*/s, '').split('/').at(-1));
    default: {
      // Text, menus, all that only holds other components, and whatever Discord adds next.
      const inner = [...groups, ...components, ...(accessory ? [accessory] : [])].map(componentMarkup);
      const separator = type === ComponentType.ActionRow ? ' ' : '\n';
      return lines(labelOf(component), content, menuMarkup(component), joined(separator, inner));
    }
  }
}

function embedMarkup(embed: Embed): string {
  const { provider, author, title, url, description, fields = [], components = [], footer, timestamp } = embed;
  return lines(
    provider?.name,
    author?.name && linked(author.name, author.url),
    title && linked(title, url),
    description,
    ...fields.map(({ name, value }) => named(name, value)),
    ...components.map(componentMarkup),
    ...(['image', 'thumbnail', 'video', 'audio'] as const).map((kind) => tagged(kind, embed[kind]?.description)),
    joined(' ', [footer?.text, timestamp]),
  );
}

function pollMarkup({ question, answers = [], results }: Poll): string {
  const answerLines = answers.map(({ answer_id: id, poll_media: { emoji, text } }) => {
    // Discord leaves out the count of an answer that nobody chose.
    const votes = results && (results.answer_counts?.find((counted) => counted.id === id)?.count ?? 0);
    return joined(' ', ['•', emoji?.name, text, votes === undefined ? '' : `(votes: ${votes})`]);
  });
  return lines(tagged('poll', question.text), ...answerLines);
}

/** What a message's author put in it, apart from embeds and files. */
const ownMarkup = ({ content, components = [], poll, sticker_items: stickers = [] }: Body): string =>
  lines(
    content,
    ...components.map(componentMarkup),
    poll && pollMarkup(poll),
    ...stickers.map(({ name }) => tagged('sticker', name)),
  );

/** A person's own words. Their files are read separately, and their embeds are previews of links. */
export function questionText(body: Body, names: Names): string {
  const captions = body.attachments.map(({ description }) => tagged('file caption', description));
  return readable(lines(ownMarkup(body), ...captions), body.mentions, names);
}

export const embedsText = ({ embeds = [], mentions }: Body, names: Names): string =>
  readable(lines(...embeds.map(embedMarkup)), mentions, names);

/** All of a message, for quoting it. Alerts from other bots, which people often ask about, tend to be all embed. */
export function quotedText(body: Body, names: Names): string {
  const embeds = body.embeds?.map(embedMarkup) ?? [];
  const files = body.attachments.map(({ filename, title, description }) =>
    tagged('file', filename, title, description),
  );
  return readable(lines(ownMarkup(body), ...embeds, ...files), body.mentions, names);
}

/** The message itself, and what it forwards. */
export const bodiesOf = (post: Post): Body[] => [post, ...post.message_snapshots.map(({ message }) => message)];

export const quoteOf = (post: Post, names: Names): Quote => ({
  author: personOf(post.author, post.member).name,
  text: lines(...bodiesOf(post).map((body) => quotedText(body, names))),
});
