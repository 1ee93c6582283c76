import type { MessageEntity } from 'grammy/types';
import type { Doc } from '../channel.js';
import { plainText } from '../markdown/plain.js';

export const render = (doc: Doc): { text: string; entities: MessageEntity[] } => ({
  text: plainText(doc),
  entities: [],
});
