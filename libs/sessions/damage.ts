import type { OpenTurn } from '../agent/state.js';
import { newProgress } from '../agent/state.js';
import { derivedId } from '../core/ids.js';
import { withdraw } from '../review/decide.js';
import { draftReview } from '../review/open.js';
import { NO_SPEND } from '../spending/budget.js';
import { lastMessageUpTo } from '../store/inbox.js';
import { preparedCalls } from '../store/receipts.js';
import { listTurns } from '../store/turns.js';
import { effectReviewId } from '../tools/executor.js';
import type { Ending } from '../turns/draft.js';
import { tell } from '../turns/draft.js';
import { conclude } from '../turns/endings.js';
import { HISTORY_LOST } from '../turns/notices.js';
import { openingOf } from '../turns/opening.js';
import type { LeasedSession } from './lease.js';

/** The turns that were open, as far as their rows tell. With none, one stands in so that the last asker is told. */
async function lostTurns({ store, config, sessionId, epoch, draft, inbox }: LeasedSession): Promise<OpenTurn[]> {
  const open = await listTurns(store, [sessionId], 'open');
  const lastTaken = (inbox(draft).find(({ kind }) => kind === 'message')?.seq ?? 2 ** 31) - 1;
  const standIn = {
    id: derivedId(sessionId, 'damaged', epoch),
    lastSeq: lastTaken,
    spent: NO_SPEND,
    waiting: undefined,
  };
  const turns: OpenTurn[] = [];
  for (const { id, lastSeq, spent, waiting } of open.length > 0 ? open : [standIn]) {
    const body = await lastMessageUpTo(store, sessionId, lastSeq ?? lastTaken);
    if (body) turns.push({ opening: openingOf(config, id, body), progress: { ...newProgress(), spent } });
    await withdraw(store, waiting);
  }
  return turns;
}

/**
 * For a chain that cannot be restored. The turns that were open are lost with it, so their askers are told, their
 * cards are taken back, and an effect that had begun goes to the desk. Waiting messages are answered as usual.
 */
export const reportDamagedHistory =
  (session: LeasedSession): Ending =>
  async (draft) => {
    const turns = await lostTurns(session);
    for (const turn of turns) {
      tell(session, draft, turn, HISTORY_LOST, 'damaged');
      conclude(draft, turn, { kind: 'stopped', reason: 'internal_error' });
    }

    const { store, sessionId } = session;
    const { id: turnId, asker, agent = '' } = turns.at(-1)?.opening ?? {};
    if (!turnId || !asker) return;
    for (const call of await preparedCalls(store, { id: sessionId })) {
      const subject = { kind: 'effect' as const, ...call };
      // Whether the turn had seen personal data is lost too, so the card shows nothing.
      const question = {
        id: effectReviewId(call.operationId),
        sessionId,
        turnId,
        asker,
        agent,
        request: '',
        subject,
        personal: true,
      };
      const { review, parts } = await draftReview(session, question);
      draft.reviews.push(review);
      draft.parts.push(...parts);
    }
  };
