import { repeat } from '../core/loops.js';
import { head } from '../core/text.js';
import { mapYielding } from '../core/yielding.js';
import type { AnsweredTurn, NewExchange } from '../store/exchanges.js';
import { indexTurns, unindexedTurns } from '../store/exchanges.js';
import { audienceFor } from '../turns/audience.js';
import type { Services } from '../turns/services.js';
import { indexTerms } from './terms.js';

const INDEX_EVERY_MS = 1000;
const TURNS_PER_BATCH = 100;
const INDEXED_CHARACTERS = 10_000;

/** Only what a judge passed or a reviewer sent, without personal data. That leaves out the reports of sub-agents. */
function exchangeOf(turn: AnsweredTurn): NewExchange | undefined {
  const { id, asker, outcome, personal, isRequestUnshown, firstMessageId } = turn;
  if (personal || outcome?.kind !== 'answered' || outcome.by === 'nobody') return undefined;
  // A scheduled task or a webhook's payload was never shown in the chat.
  const request = isRequestUnshown ? '' : head(turn.request, INDEXED_CHARACTERS);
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
  const indexer = repeat(
    { name: 'index conversations', everyMs: INDEX_EVERY_MS, isChore: true, log, signal },
    async () => {
      const turns = await unindexedTurns(store, TURNS_PER_BATCH);
      if (turns.length === 0) return;
      const exchanges = (await mapYielding(turns, exchangeOf)).filter((exchange) => exchange !== undefined);
      const turnIds = turns.map(({ id }) => id);
      await indexTurns(store, turnIds, exchanges);
      if (turns.length === TURNS_PER_BATCH) indexer.poke();
    },
  );
  return indexer.done;
}
