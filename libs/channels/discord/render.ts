import type { Doc } from '../channel.js';
import { plainText } from '../markdown/plain.js';

export const escapeText = (text: string): string => text.replace(/[\\*_~`|]/g, '\\$&');
export const render = (doc: Doc): string => escapeText(plainText(doc));
