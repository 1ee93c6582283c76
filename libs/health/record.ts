import { partsFor } from '../channels/parts.js';
import type { Config } from '../config/config.js';
import { type Address, addressKey } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { isModel, type Outage, subjectKey } from '../core/outage.js';
import type { Connection } from '../store/gateways.js';
import { endOutage, type Outages, recordFailure, recordTold } from '../store/outages.js';
import { prolongHang, resumeHungModel } from '../store/pauses.js';
import type { Store } from '../store/store.js';
import { newsOf } from './news.js';
import type { Sighting } from './sighting.js';

/** Each process has its own MCP connections and its own disk. One of these is back once none has seen it fail lately. */
const ALL_CLEAR_MS = 5000;

const quietMsFor = ({ component }: Outage): number => (component === 'mcp' || component === 'disk' ? ALL_CLEAR_MS : 0);

/** Stores a sighting that was made at the time `at`. Returns false if it changes nothing, which costs no query. */
export async function recordSighting(
  store: Store,
  { outages }: Outages,
  sighting: Sighting,
  at: Date,
): Promise<boolean> {
  if (sighting.cause) {
    await recordFailure(store, sighting, at);
    if (isModel(sighting) && sighting.cause === 'unavailable') await prolongHang(store, sighting.name);
    return true;
  }
  const open = outages.find((each) => !each.endedAt && subjectKey(each) === subjectKey(sighting));
  if (!open || at.getTime() - open.seenAt.getTime() < quietMsFor(open)) return false;
  if (isModel(open)) await resumeHungModel(store, open.name);
  await endOutage(store, open, at);
  return true;
}

/** The installation's desk or, where it has none, those of the bindings. */
function desksOf({ review, bindings }: Config): Address[] {
  return review.desk ? [review.desk.chat] : bindings.flatMap((binding) => binding.review?.chat ?? []);
}

/** Tells the desks what is new. Nothing is queued for a desk whose messenger is down, since it would arrive stale. */
export async function tellDesks(store: Store, config: Config, known: Outages, links: Connection[]): Promise<void> {
  const isReachable = ({ platform }: Address): boolean =>
    links.some((link) => link.platform === platform && link.state === 'up') &&
    !known.outages.some(({ component, name, endedAt }) => component === 'messenger' && name === platform && !endedAt);
  const desks = desksOf(config).filter(isReachable);
  if (desks.length === 0) return;
  for (const { outage, told, text } of newsOf(known, config)) {
    const parts = desks.flatMap((desk) => partsFor(desk, text, derivedId(outage.id, told, addressKey(desk))));
    await recordTold(store, outage, told, parts);
  }
}
