import type { Config, ScheduleConfig } from '../config/config.js';
import { OPERATOR } from '../core/principal.js';
import type { NewSchedule } from '../store/schedules.js';
import { firstRun } from './time.js';

export const SCHEDULE_ID_LENGTH = 10;

/** A schedule from the config or the command line. It needs no binding, and runs as the agent that it names. */
export function operatorSchedule(
  { timezone }: Config,
  source: 'config' | 'cli',
  id: string,
  { chat, prompt, timing, zone = timezone, agent }: ScheduleConfig,
): NewSchedule {
  const definition = { timing, zone, prompt, asker: { person: OPERATOR, address: chat, dm: false }, agent };
  return { id, source, definition, nextAt: firstRun(definition, new Date()) ?? null };
}
