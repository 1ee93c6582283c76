import type { z } from 'zod';
import type { Budget } from './config.js';
import { dollars, oneOf, refuse, section, whole } from './fields.js';

/** With no `tokens`, an unpriced model is still bounded: by as many tokens as a cheap one would give for the money. */
const TOKENS_PER_DOLLAR = 1_000_000;

export const budgetSchema: z.ZodType<Budget> = section({
  per: oneOf(['user', 'agent', 'installation']).describe('Whose spending is capped.'),
  period: oneOf(['day', 'month']).describe('The period, by the calendar in UTC.'),
  usd: dollars(0.000001).optional().describe('The cap in US dollars. Give this, `tokens` or both.'),
  tokens: whole(1, 1e12)
    .optional()
    .describe('The cap on models that have no price. By default a million for each dollar.'),
}).transform(({ usd, tokens, ...scope }, context) => {
  if (tokens !== undefined) return { ...scope, usd, tokens };
  if (usd === undefined) return refuse(context, 'A budget needs a cap. Write usd, tokens or both.');
  return { ...scope, usd, tokens: Math.ceil(usd * TOKENS_PER_DOLLAR) };
});
