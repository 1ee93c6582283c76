// Signed reasoning and the prompt cache. Both depend on everything in a request up to some message.
import { createHash } from 'node:crypto';

const hash = (...texts) => createHash('sha256').update(texts.join('\0')).digest('base64');

export const tokensIn = (text) => Math.ceil(text.length / 4);

/** The `{hash, tokens}` of what comes before each message, and last of the whole request. */
export function prefixesOf({ model, tools, system, messages }) {
  let prefix = { hash: '', tokens: 0 };
  return [[model, tools, system], ...messages].map((piece) => {
    const json = JSON.stringify(piece);
    prefix = { hash: hash(prefix.hash, json), tokens: prefix.tokens + tokensIn(json) };
    return prefix;
  });
}

export const sign = (prefix, reasoning) => hash(prefix.hash, reasoning);

/** Unlike a real cache, this one has no minimum length and forgets nothing. */
export function createCache() {
  const stored = new Set();
  return {
    count({ cached }, prefixes) {
      const whole = prefixes.at(-1);
      if (!cached) return { input: whole.tokens, cacheRead: 0, cacheWrite: 0 };
      const cacheRead = prefixes.findLast((prefix) => stored.has(prefix.hash))?.tokens ?? 0;
      stored.add(whole.hash);
      return { input: 0, cacheRead, cacheWrite: whole.tokens - cacheRead };
    },
  };
}
