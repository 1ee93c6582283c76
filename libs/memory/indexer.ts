import { repeat } from '../core/loops.js';
import { head } from '../core/text.js';
import type { NewExchange } from '../store/exchanges.js';
import { firstMessageIds, indexTurns, unindexedTurns } from '../store/exchanges.js';
import type { Turn } from '../store/turns.js';
import { audienceFor } from '../turns/audience.js';
import type { Services } from '../turns/services.js';
import { indexTerms } from './terms.js';

const INDEX_EVERY_MS = 1000;
const TURNS_PER_BATCH = 100;
const INDEXED_CHARACTERS = 10_000;

/** Only what a judge passed or a reviewer sent, without personal data. That leaves out the reports of sub-agents. */
function exchangeOf(
  { id, trigger, asker, outcome, personal, ...turn }: Turn,
  firstMessageId?: string,
): NewExchange | undefined {
  if (personal || outcome?.kind !== 'answered' || outcome.by === 'nobody') return undefined;
  // A scheduled task was never shown in the chat.
  const request = trigger === 'schedule' ? '' : head(turn.request, INDEXED_CHARACTERS);
  const answer = head(outcome.text, INDEXED_CHARACTERS);
  return {
    turnId: id,
    audience: audienceFor(asker, firstMessageId),
    exchange: { from: asker.person.name, request, answer },
    terms: indexTerms(`${request}\n${answer}`),
  };
}

/** Makes answered turns searchable, in batches and off the way of messages. Any number of these may run. */
export function indexHistory({ store, log }: Services, signal: AbortSignal): Promise<void> {
  const indexer = repeat({ name: 'index conversations', everyMs: INDEX_EVERY_MS, log, signal }, async () => {
    const turns = await unindexedTurns(store, TURNS_PER_BATCH);
    if (turns.length === 0) return;
    const sessionIds = turns.map(({ sessionId }) => sessionId);
    const firstIds = await firstMessageIds(store, sessionIds);
    const exchanges = turns.flatMap((turn) => exchangeOf(turn, firstIds.get(turn.sessionId)) ?? []);
    const turnIds = turns.map(({ id }) => id);
    await indexTurns(store, turnIds, exchanges);
    if (turns.length === TURNS_PER_BATCH) indexer.poke();
  });
  return indexer.done;
}
