import { createHmac } from 'node:crypto';
import type { MessageEntity, User } from 'grammy/types';
import { clip } from '../../core/text.js';
import type { PressReply } from '../channel.js';
import { type Bot, nameOf, type Post } from './update.js';

// Telegram has no forms, so a form is a prompt to reply to. The reply brings the prompt back with it, and the
// prompt's last line says which button it is for, so nothing needs storing. Answers come from the same bot, so that
// line is signed, which a model cannot do, and is a spoiler, which no Markdown renders to even as a copy.

type Form = Extract<PressReply, { form: unknown }>['form'];

const MAX_INITIAL_LENGTH = 3000;
const REFERENCE = /^(?<signature>[0-9a-f]{16}) (?<data>.*)\.$/;

const sign = (key: string, chat: string, data: string): string =>
  createHmac('sha256', key).update(`prompt ${chat} ${data}`).digest('hex').slice(0, 16);

export interface Prompt {
  form: Form;
  /** Telegram opens the reply box for the one whom the prompt mentions. */
  user: User;
  chat: string;
  data: string;
}

export function writePrompt(
  key: string,
  { form, user, chat, data }: Prompt,
): { text: string; entities: MessageEntity[] } {
  let text = '';
  const append = (before: string, piece: string): { offset: number; length: number } => {
    text += before + piece;
    return { offset: text.length - piece.length, length: piece.length };
  };
  const entities: MessageEntity[] = [
    { type: 'bold', ...append('', form.title) },
    { type: 'text_mention', user, ...append('\n', nameOf(user)) },
  ];
  text += `, reply to this message.\n${form.label}`;
  if (form.initial) entities.push({ type: 'pre', ...append('\n\n', clip(form.initial, MAX_INITIAL_LENGTH)) });
  entities.push({ type: 'spoiler', ...append('\n\n', `${sign(key, chat, data)} ${data}.`) });
  return { text, entities };
}

/** The data of the button that this message is the prompt for, if it is one. */
export function readPrompt(key: string, { from, chat, text = '', entities = [] }: Post, bot: Bot): string | undefined {
  const offset = text.lastIndexOf('\n') + 1;
  const isSpoiler = entities.some((entity) => entity.type === 'spoiler' && entity.offset === offset);
  const { signature, data } = REFERENCE.exec(text.slice(offset))?.groups ?? {};
  if (from?.id !== bot.id || !isSpoiler || data === undefined) return undefined;
  return signature === sign(key, String(chat.id), data) ? data : undefined;
}
