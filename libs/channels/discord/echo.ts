// A slash command leaves no message, so the bot repeats the question of an `/ask`. Its thread opens from that echo.

import { MessageType } from 'discord.js';
import type { Person } from '../../core/address.js';
import { literalPages } from './content.js';
import type { Message } from './payloads.js';
import { MAX_CONTENT_LENGTH } from './render.js';

const ASKED = ' asked: ';
/** A mark behind a backslash, or a URL in angle brackets. */
const ESCAPED = /\\(.)|<(https?:[^\s<>]+)>/g;

export function echo(asker: Person, question: string): string {
  const [first = '', ...rest] = literalPages(asker.name + ASKED + question, MAX_CONTENT_LENGTH - 1);
  return rest.length > 0 ? `${first}…` : first;
}

/**
 * An echo as the mention that it stands for. Discord keeps no other trace of an `/ask`, so this is how history
 * gives back one that the process did not live to store.
 */
export function questionIn(message: Message, botId: string): Message | undefined {
  const { type, author, content, interaction_metadata: interaction } = message;
  if (type !== MessageType.ChatInputCommand || author.id !== botId || !interaction) return undefined;
  const question = content.slice(content.indexOf(ASKED) + ASKED.length).replace(ESCAPED, '$1$2');
  return { ...message, author: interaction.user, content: `<@${botId}> ${question}` };
}
