import { type Outage, subjectKey } from '../core/outage.js';
import type { Outages } from '../store/outages.js';
import { type AdviceConfig, adviceOn, titleOf } from './advice.js';

const MINUTE_MS = 60_000;
/** A fault that keeps coming and going is told of once, and then only when it stays. */
const REPEAT_MS = 5 * MINUTE_MS;

export interface News {
  outage: Outage;
  told: 'down' | 'back';
  text: string;
}

const minuteOf = (at: Date): string => `${at.toISOString().slice(0, 16).replace('T', ' ')} UTC`;

/** How long an outage must be seen to last before the desk is told. */
function patienceMs(outage: Outage, all: readonly Outage[]): number {
  const isRepeat = all.some(
    (each) => each.told !== 'nothing' && each.cause === outage.cause && subjectKey(each) === subjectKey(outage),
  );
  if (isRepeat) return REPEAT_MS;
  const needsPerson = outage.cause === 'key' || outage.cause === 'credit';
  return needsPerson && !outage.endedAt ? 0 : MINUTE_MS;
}

function isDue(outage: Outage, all: readonly Outage[]): boolean {
  if (outage.component === 'disk' || outage.told === 'back') return false;
  if (outage.told === 'down') return outage.endedAt !== undefined;
  return outage.seenAt.getTime() - outage.since.getTime() >= patienceMs(outage, all);
}

/** What the desk should be told now. An outage that ended before the desk could hear of it gets only its last word. */
export function newsOf({ outages }: Outages, config: AdviceConfig): News[] {
  const open = outages.filter(({ endedAt }) => !endedAt);
  return outages
    .filter((outage) => isDue(outage, outages))
    .map((outage): News => {
      const { since, endedAt } = outage;
      if (endedAt) {
        const text = `${titleOf(outage)} is back. Its outage lasted from ${minuteOf(since)} to ${minuteOf(endedAt)}.`;
        return { outage, told: 'back', text };
      }
      const { headline, effect, remedy } = adviceOn(outage, config, open);
      return { outage, told: 'down', text: `${headline} Since ${minuteOf(since)}.\n${effect}\nWhat to do: ${remedy}` };
    });
}
