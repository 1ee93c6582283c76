import { memoized } from '../core/memo.js';
import type { Message } from '../core/messages.js';
import type { ModelRequest } from './model.js';

// Estimates that err on the high side: three bytes are one character of Chinese, and less than a token of English.
const BYTES_PER_TOKEN = 3;
const TOKENS_PER_IMAGE = 1600;
const TOKENS_PER_MESSAGE = 4;

export const tokensOfBytes = (bytes: number): number => Math.ceil(bytes / BYTES_PER_TOKEN);
export const tokensOfText = (text: string): number => tokensOfBytes(Buffer.byteLength(text));

export const tokensOfMessage = memoized((message: Message): number => {
  let tokens = TOKENS_PER_MESSAGE;
  for (const part of message.content) {
    if (part.type === 'image') tokens += TOKENS_PER_IMAGE;
    else tokens += tokensOfText(part.type === 'text' ? part.text : JSON.stringify(part));
  }
  return tokens;
});

export const tokensOfRequest = ({ system, tools, messages }: ModelRequest): number =>
  messages.reduce((sum, message) => sum + tokensOfMessage(message), tokensOfText(system + JSON.stringify(tools)));
