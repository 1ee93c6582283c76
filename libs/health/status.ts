import { type Outage, subjectKey } from '../core/outage.js';
import type { Backlog } from '../store/backlog.js';
import type { DeliveryTrouble } from '../store/console/figures.js';
import type { Outages } from '../store/outages.js';
import { type Advice, type AdviceConfig, adviceOn, adviceOnHoldup, type Holdup, titleOf } from './advice.js';

/** Long enough for a dead worker's lease to end, and for another to take its session. */
const UNWORKED_MS = 15_000;
const LATE_MS = 60_000;

/** Something that is wrong now. */
export type Problem = (Outage | Holdup) & Advice & { since: Date; detail?: string };

export interface Recovery {
  title: string;
  since: Date;
  endedAt: Date;
}

export interface Status {
  /** Those that hurt askers come first. */
  problems: Problem[];
  /** The latest of each subject that works again, newest first. */
  recoveries: Recovery[];
}

export interface Facts extends Outages {
  backlog: Backlog;
  deliveries: DeliveryTrouble;
}

function holdupsOf({ now, backlog, deliveries }: Facts): (Holdup & { since: Date })[] {
  const holdups: (Holdup & { since: Date })[] = [];
  const queuedMs = backlog.queuedSeconds * 1000;
  const cause = backlog.running === 0 ? 'unworked' : 'slow';
  if (queuedMs >= (cause === 'unworked' ? UNWORKED_MS : LATE_MS)) {
    holdups.push({ component: 'queue', cause, since: new Date(now.getTime() - queuedMs) });
  }
  const { unsentSince, refusedSince } = deliveries;
  if (unsentSince && now.getTime() - unsentSince.getTime() >= LATE_MS) {
    holdups.push({ component: 'deliveries', cause: 'slow', since: unsentSince });
  }
  if (refusedSince) holdups.push({ component: 'deliveries', cause: 'refused', since: refusedSince });
  return holdups;
}

export function statusOf(facts: Facts, config: AdviceConfig): Status {
  const open = facts.outages.filter(({ endedAt }) => !endedAt);
  const problems: Problem[] = [
    ...open.map((outage) => ({ ...outage, ...adviceOn(outage, config, open) })),
    ...holdupsOf(facts).map((holdup) => ({ ...holdup, ...adviceOnHoldup(holdup) })),
  ];
  const latest = new Map(facts.outages.map((outage) => [subjectKey(outage), outage]));
  const recoveries = [...latest.values()].flatMap(({ endedAt, ...outage }) =>
    endedAt ? { title: titleOf(outage), since: outage.since, endedAt } : [],
  );
  return {
    problems: problems.sort((a, b) => Number(b.hurts) - Number(a.hurts)),
    recoveries: recoveries.sort((a, b) => b.endedAt.getTime() - a.endedAt.getTime()),
  };
}
