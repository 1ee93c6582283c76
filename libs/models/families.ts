import { baseIdOf, MOST_OUTPUT_TOKENS, type Traits } from './catalog.js';

/** Models whose ids look alike, with the least that their members offer. */
export interface Family {
  ids: RegExp;
  /** As the price table names it. */
  maker: string;
  traits: Traits;
}

const family = (maker: string, ids: RegExp, contextTokens: number, lacks: Partial<Traits> = {}): Family => ({
  ids,
  maker,
  traits: { contextTokens, maxOutputTokens: MOST_OUTPUT_TOKENS, images: true, replySchema: true, ...lacks },
});

/** The first match holds, so the older and lesser members of a family come ahead of it. */
const FAMILIES: readonly Family[] = [
  family('anthropic', /^claude-3-(haiku|sonnet|opus)/, 200_000, { maxOutputTokens: 4096, replySchema: false }),
  family('anthropic', /^claude-(3|(opus|sonnet)-4(-[01])?$)/, 200_000, { maxOutputTokens: 8192, replySchema: false }),
  family('anthropic', /^claude-/, 200_000),
  family('openai', /^gpt-4o(-mini)?$|^gpt-[\d.]+-chat/, 128_000, { maxOutputTokens: 16_384 }),
  family('openai', /^gpt-4\.1/, 1_000_000),
  // Azure writes GPT-3.5 as `gpt-35`.
  family('openai', /^gpt-([5-9]|[12]\d)/, 400_000),
  family('openai', /^o3-mini/, 200_000, { images: false }),
  family('openai', /^o(1(-pro)?$|[3-9])/, 200_000),
  family('google', /^gemini-(2\.5|[3-9])/, 1_000_000),
  family('zai', /^glm-(4\.[6-9]|[5-9](\.\d+)?)(-|$)/, 200_000, { images: false, replySchema: false }),
];

export const familyOf = (id: string): Family | undefined => FAMILIES.find(({ ids }) => ids.test(baseIdOf(id)));
