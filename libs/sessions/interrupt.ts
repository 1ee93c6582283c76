import { forgetHistory } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { principalKey, principalKeyOf } from '../core/principal.js';
import { hooksFor } from '../hooks/hooks.js';
import { withdraw } from '../review/decide.js';
import type { InboxRow } from '../store/inbox.js';
import { endsWork, spanOfMessage } from '../store/inbox.js';
import { hookScopeOf } from '../turns/context.js';
import type { Draft, Ending } from '../turns/draft.js';
import { stop } from '../turns/endings.js';
import { PARTLY_DELETED, stoppedFor } from '../turns/notices.js';
import { openingOf, openTurn, spanOfTurn, turnIdOf } from '../turns/opening.js';
import type { LeasedSession } from './lease.js';

/** Applies each /stop and /new: it ends the open turns of the principals that it names, and their earlier messages. */
export const interrupt =
  (session: LeasedSession, commands: readonly InboxRow[]): Ending =>
  async (draft) => {
    for (const command of commands) {
      await endWork(session, draft, command);
      if (command.kind === 'new') startAfresh(session, draft, command);
      draft.taken.add(command.seq);
    }
  };

async function endWork(session: LeasedSession, draft: Draft, command: InboxRow): Promise<void> {
  const { asker, ends, deletes, told: isSenderTold } = command.body;
  const sender = principalKeyOf(asker);
  // Each person is told once, however much of their work it ends.
  const told = new Set(isSenderTold ? [sender] : []);
  async function cancel({ opening, progress }: OpenTurn): Promise<void> {
    const principal = principalKey(opening.principal);
    const byReviewer = ends && principal !== sender ? stoppedFor(opening.asker.person.name) : undefined;
    const notice = deletes === undefined ? byReviewer : PARTLY_DELETED;
    // Someone who has deleted their whole question expects no reply to it.
    const quietly = told.has(principal) || (deletes !== undefined && opening.firstSeq === opening.lastSeq);
    await withdraw(session.store, progress.waiting, asker);
    await stop(session, opening.id, 'user_cancelled', { quietly, notice })(draft);
    told.add(principal);
  }

  for (const turn of draft.state.turns.toReversed()) {
    if (endsWork(command, spanOfTurn(turn))) await cancel(turn);
  }
  for (const row of session.inbox(draft)) {
    const isEnded = row.kind === 'message' && row.seq < command.seq && endsWork(command, spanOfMessage(row));
    if (isEnded) await cancel(openTurn(session, draft, [row]));
  }
}

function startAfresh(session: LeasedSession, draft: Draft, command: InboxRow): void {
  const { sessionId, config, hooks, log } = session;
  if (draft.state.messages.length > 0) {
    const opening = openingOf(config, turnIdOf(sessionId, command), command.body);
    const scope = hookScopeOf(sessionId, { ...opening, agent: opening.agent || 'default' });
    void hooksFor(hooks, scope, { log }).observe('SessionEnd', {});
  }
  forgetHistory(draft.state);
  for (const { kind, seq } of session.inbox(draft)) if (kind === 'context' && seq < command.seq) draft.taken.add(seq);
}
