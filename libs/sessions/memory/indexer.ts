import { z } from 'zod';
import { repeat } from '../../core/loops.js';
import { head } from '../../core/text.js';
import { type AnsweredTurn, indexTurns, type NewExchange, unindexedTurns } from '../../store/exchanges.js';
import type { Runtime } from '../claim.js';
import { audienceFor } from './audience.js';
import { indexTerms } from './terms.js';

const INDEX_EVERY_MS = 1000;
const TURNS_PER_BATCH = 100;
const INDEXED_CHARACTERS = 10_000;

const withoutPersonalData = z.object({ personalTo: z.never().optional() });

/** A checkpoint that is missing or damaged proves nothing, and so counts as personal. */
function isPublic(checkpoint: string | null): boolean {
  try {
    return withoutPersonalData.safeParse(JSON.parse(checkpoint ?? '')).success;
  } catch {
    return false;
  }
}

/** Only what a judge passed or a reviewer sent. That leaves out the reports of sub-agents. */
function exchangeOf({ outcomeId, started, ended, checkpoint, firstMessageId }: AnsweredTurn): NewExchange | undefined {
  if (started?.type !== 'turn_started' || ended?.type !== 'outcome' || !isPublic(checkpoint)) return undefined;
  const { outcome } = ended;
  if (outcome.kind !== 'answered' || outcome.by === 'nobody') return undefined;
  const { asker, mode } = started;
  // A scheduled task was never shown in the chat.
  const request = mode === 'SCHEDULER' ? '' : head(started.request, INDEXED_CHARACTERS);
  const answer = head(outcome.text, INDEXED_CHARACTERS);
  return {
    outcomeId,
    audience: audienceFor(asker, firstMessageId ?? undefined),
    asker,
    exchange: { from: asker.person.name, request, answer },
    terms: indexTerms(`${request}\n${answer}`),
  };
}

/** Makes answered turns searchable, in batches and off the way of messages. Any number of these may run. */
export function indexHistory({ store, log }: Runtime, signal: AbortSignal): Promise<void> {
  const indexer = repeat({ name: 'index conversations', everyMs: INDEX_EVERY_MS, log, signal }, async () => {
    const turns = await unindexedTurns(store, TURNS_PER_BATCH);
    if (turns.length === 0) return;
    const exchanges = turns.flatMap((turn) => exchangeOf(turn) ?? []);
    await indexTurns(store, turns, exchanges);
    if (turns.length === TURNS_PER_BATCH) indexer.poke();
  });
  return indexer.done;
}
