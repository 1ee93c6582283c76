import { partsFor } from '../channels/parts.js';
import { bindingOf, isUndecided } from '../config/bindings.js';
import { groupIdsOn } from '../config/groups.js';
import { derivedId } from '../core/ids.js';
import { repeat } from '../core/loops.js';
import { followMove } from '../store/gateways.js';
import { requestCheck } from '../store/memberships.js';
import type { InboxBody } from '../store/records.js';
import {
  type DueSchedule,
  dueSchedules,
  pauseSchedule,
  replaceConfigured,
  storeOccurrence,
} from '../store/schedules.js';
import type { Services } from '../turns/services.js';
import { operatorSchedule } from './operator.js';
import { localTime, runAfter } from './time.js';

const TICK_MS = 1000;
const SCHEDULES_PER_TICK = 200;
const LATE_AFTER_MS = 60_000;
const MAX_FAILURES = 3;

/** Takes over the config's schedules, then turns each occurrence into a message. Any number of these may run. */
export async function runSchedules(services: Services, signal: AbortSignal): Promise<void> {
  const { config, store, log } = services;
  const configured = Object.entries(config.schedules).map(([id, each]) => operatorSchedule(config, 'config', id, each));
  // Those that stayed due go to the back of the line. At its front, enough of them would keep all others from starting.
  const passedOver = new Set<string>();
  let isFirst = true;
  await repeat({ name: 'start the schedules that are due', everyMs: TICK_MS, log, signal }, async () => {
    if (isFirst) await replaceConfigured(store, configured);
    isFirst = false;
    const due = await dueSchedules(store, MAX_FAILURES, SCHEDULES_PER_TICK, [...passedOver]);
    if (due.length < SCHEDULES_PER_TICK) passedOver.clear();
    for (const schedule of due) {
      passedOver.delete(schedule.id);
      if (!(await moveOn(services, schedule))) passedOver.add(schedule.id);
    }
  }).done;
}

/** Starts a schedule's run, or pauses it. Returns false if it stays due. */
async function moveOn(services: Services, schedule: DueSchedule): Promise<boolean> {
  try {
    if (schedule.failures < MAX_FAILURES) return await fire(services, schedule);
    await giveUp(services, schedule);
    return true;
  } catch (err) {
    services.log.error({ err, schedule: schedule.id }, 'A schedule could not be started. It stays due.');
    return false;
  }
}

/** The task itself is left out: a model may have written it, and no judge has seen it. */
function prefaceOf({ id, definition, nextAt: dueAt, now }: DueSchedule): string {
  const due = `Schedule ${id}, due ${localTime(dueAt, definition.zone)}`;
  if (now.getTime() - dueAt.getTime() < LATE_AFTER_MS) return `${due}:`;
  const following = runAfter(definition, dueAt, dueAt);
  return `${due}, is running late${following && following <= now ? ', once for all the runs that it missed' : ''}:`;
}

/** Returns false while its owner's groups are not known. It runs late, once the gateway has learnt them. */
async function fire({ config, store, queue, redact }: Services, schedule: DueSchedule): Promise<boolean> {
  const { definition, nextAt: dueAt, now, sessionId } = schedule;
  const { asker, agent, prompt, zone } = definition;
  const owner = await followMove(store, asker);
  if (agent === undefined && isUndecided(config, owner)) {
    const { platform } = asker.address;
    await requestCheck(store, { platform, id: asker.person.id }, groupIdsOn(config, platform));
    return false;
  }
  const body: InboxBody = {
    asker: owner,
    sentAt: now.toISOString(),
    text: `[Scheduled earlier for ${localTime(dueAt, zone)}. Do it now.]\n${redact(prompt)}`,
    trigger: { kind: 'schedule', agent, preface: prefaceOf(schedule) },
  };
  if (await storeOccurrence(store, schedule, body, runAfter(definition, dueAt, now) ?? null))
    await queue.wake(sessionId);
  return true;
}

async function giveUp({ config, store, log }: Services, schedule: DueSchedule): Promise<void> {
  const { id, source, definition, failures, now } = schedule;
  const { person, address } = definition.asker;
  const what = `${id} is paused, since ${failures} runs in a row brought no answer to its chat.`;
  const resume = `The operator can resume it with: agate schedules resume ${id}`;
  const isOperators = source !== 'chat';
  const text = isOperators
    ? `Schedule ${what} ${resume}`
    : `${person.name}, your schedule ${what} Ask me to cancel it or to set it up again. ${resume}`;
  const to = (isOperators && config.review.desk?.chat) || address;
  const isInShadow = to === address && bindingOf(config, definition.asker)?.delivery === 'shadow';
  if (await pauseSchedule(store, id, isInShadow ? [] : partsFor(to, text, derivedId(id, 'paused', now.getTime())))) {
    log.warn(`Schedule ${what} ${resume}`);
  }
}
