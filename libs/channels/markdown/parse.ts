import { fromMarkdown } from 'mdast-util-from-markdown';
import type { Doc } from '../channel.js';

export const parseMarkdown = (text: string): Doc => fromMarkdown(text);
