import { z } from 'zod';
import { partsFor } from '../channels/parts.js';
import { MAX_PROMPT_CHARACTERS, scheduleName, zoneName } from '../config/schedules-schema.js';
import { readTiming } from '../config/timing.js';
import { derivedId } from '../core/ids.js';
import type { Definition, NewSchedule } from '../store/schedules.js';
import { addScheduleWithin, findSchedule, listSchedules, removeSchedule } from '../store/schedules.js';
import type { Tool } from '../tools/tool.js';
import { defineTool, said, ToolFailure } from '../tools/tool.js';
import { audienceIn, audiencesOf } from '../turns/audience.js';
import type { TurnContext } from '../turns/context.js';
import { CANCEL_SCHEDULE, CREATE_SCHEDULE, LIST_SCHEDULES } from './manifests.js';
import { SCHEDULE_ID_LENGTH } from './operator.js';
import { describeTiming, firstRun, localTime } from './time.js';

type Owner = Definition['asker'];

const PERSONAL =
  'This conversation holds personal data, which a schedule would carry out of it. The person can ask again after !new.';

const newSchedule = z.strictObject({
  prompt: z.string().min(1).max(MAX_PROMPT_CHARACTERS).describe('Complete: a run sees nothing of this chat'),
  at: z.string().optional().describe('Local time: 09:00 or 2030-01-31T09:00'),
  every: z.string().optional().describe('30m, 2h, 7d'),
  cron: z.string().optional().describe('Five fields'),
  zone: z.string().optional().describe('IANA'),
});
const noInput = z.strictObject({});
const oneSchedule = z.strictObject({ id: scheduleName });

const summaryOf = ({ id, definition: { timing, zone }, nextAt }: NewSchedule): string =>
  `Schedule ${id} is set: ${describeTiming(timing)}. ${nextAt ? `Next run: ${localTime(nextAt, zone)}.` : 'It has run.'}`;

const createTool = ({ claim, turn }: TurnContext, asker: Owner): Tool =>
  defineTool({
    ...CREATE_SCHEDULE,
    description: `Run a task later, or repeatedly, and post the answer here. Give one of at, every and cron. The default zone is ${claim.config.timezone}.`,
    repeatable: true,
    input: newSchedule,
    async run({ prompt, zone: typedZone, ...written }, { operationId }) {
      const { config, store, sessionId } = claim;
      const { schedulesPerUser, scheduleIntervalMs } = config.limits;
      const id = derivedId(operationId, 'schedule').slice(0, SCHEDULE_ID_LENGTH);
      const earlier = await findSchedule(store, id);
      if (earlier) return said(summaryOf(earlier));

      if (turn.progress.personalTo !== undefined) throw new ToolFailure(PERSONAL);
      const timing = readTiming(written, scheduleIntervalMs);
      if ('problem' in timing) throw new ToolFailure(timing.problem);
      const { data: zone, error } = zoneName.safeParse(typedZone || config.timezone);
      if (zone === undefined) throw new ToolFailure(z.prettifyError(error));
      const definition = { timing, zone, prompt: claim.redact(prompt), asker };
      const nextAt = firstRun(definition, new Date());
      if (!nextAt) throw new ToolFailure(`That time has passed. It is now ${localTime(new Date(), zone)}.`);

      const madeIn = { sessionId, audience: await audienceIn(store, sessionId, asker) };
      const schedule: NewSchedule = { id, source: 'chat', definition, nextAt, madeIn };
      // Agate confirms it in its own words, so the person learns the true time whatever becomes of the answer.
      const confirmation = partsFor(asker.address, summaryOf(schedule), operationId, turn.opening.id);
      if (await addScheduleWithin(store, schedulesPerUser, schedule, confirmation)) return said(summaryOf(schedule));
      throw new ToolFailure(`A person may have ${schedulesPerUser} schedules across all chats. One must go first.`);
    },
  });

const listTool = ({ claim }: TurnContext, owner: Owner): Tool =>
  defineTool({
    ...LIST_SCHEDULES,
    description: "List the person's schedules in this chat.",
    input: noInput,
    async run() {
      const schedules = await listSchedules(claim.store, { owner, audiences: audiencesOf(owner) });
      const lines = schedules.map(({ id, paused, nextAt, definition: { timing, zone, prompt } }) => {
        const next = nextAt && !paused ? localTime(nextAt, zone) : 'paused';
        return JSON.stringify({ id, runs: describeTiming(timing), next, prompt });
      });
      return said(lines.join('\n') || 'The person has no schedules in this chat.');
    },
  });

const cancelTool = ({ claim }: TurnContext, owner: Owner): Tool =>
  defineTool({
    ...CANCEL_SCHEDULE,
    description: "Cancel one of the person's schedules.",
    repeatable: true,
    input: oneSchedule,
    async run({ id }) {
      if (await removeSchedule(claim.store, id, owner)) return said(`Schedule ${id} is cancelled.`);
      throw new ToolFailure(`The person has no schedule ${id}, or no longer. Only its owner can cancel one.`);
    },
  });

export function scheduleTools(context: TurnContext): Tool[] {
  const { asker, trigger } = context.turn.opening;
  const { address } = asker;
  if (trigger.kind !== 'chat' || address.platform === 'local') return [];
  return [createTool, listTool, cancelTool].map((tool) => tool(context, { ...asker, address }));
}
