import { z } from 'zod';
import { agentName } from './bindings-schema.js';
import type { Catalog } from './catalog.js';
import { destinationSchema } from './chat-ids.js';
import type { ScheduleConfig } from './config.js';
import { refuse, section, text } from './fields.js';

export const MAX_PROMPT_CHARACTERS = 4000;

const ZONE = 'an IANA zone, such as Asia/Tokyo, America/New_York or UTC';

export const scheduleName = z
  .string()
  .regex(/^[a-z\d][a-z\d_-]{0,39}$/, 'Rename it with up to 40 small letters, digits, _ and -.');

/** An abbreviation is refused: IST names three zones, and EST never moves to summer time. */
function knownZone(typed: string): string | undefined {
  if (!/^(utc$|[a-z]+\/)/i.test(typed)) return undefined;
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: typed }).resolvedOptions();
    // Only its letter case is taken, since it may answer with a former name: Calcutta for Kolkata.
    return timeZone.toLowerCase() === typed.toLowerCase() ? timeZone : typed;
  } catch {
    return undefined;
  }
}

export const zoneName: z.ZodType<string> = text(ZONE).transform(
  (typed, context) => knownZone(typed) ?? refuse(context, `Not a time zone. Write ${ZONE}.`),
);

export const scheduleSchema = (agents: readonly string[], { messengers }: Catalog): z.ZodType<ScheduleConfig> =>
  section({
    chat: destinationSchema(messengers).describe('Where the answer is posted, written like `review.chat`.'),
    prompt: text('the task')
      .max(MAX_PROMPT_CHARACTERS, `Shorten it to ${MAX_PROMPT_CHARACTERS} characters.`)
      .describe(`The task, in up to ${MAX_PROMPT_CHARACTERS} characters. Quote one that holds a #.`),
    at: text('a date and time').optional().describe('Once, at a date and time such as `2030-01-31 09:00`.'),
    every: text('an interval').optional().describe('An interval from `1m` to `365d`.'),
    cron: text('a cron expression, in quotes').optional().describe('Five fields, such as `"0 9 * * 1-5"`.'),
    zone: zoneName.optional().describe('An IANA zone, such as `Asia/Tokyo`. By default `timezone`.'),
    agent: agentName(agents).describe('The agent that runs it.'),
  }).transform(async ({ at, every, cron, ...rest }, context) => {
    // Every command reads the config, and few need the libraries for time.
    const { readTiming } = await import('./timing.js');
    const timing = readTiming({ at, every, cron });
    if ('problem' in timing) return refuse(context, timing.problem, timing.key && [timing.key]);
    return { ...rest, timing };
  });
