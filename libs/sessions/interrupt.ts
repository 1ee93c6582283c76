import { blankState } from '../agent/state.js';
import { partsFor } from '../channels/parts.js';
import { bindingOf } from '../config/bindings.js';
import { addressKey } from '../core/address.js';
import { derivedId } from '../core/ids.js';
import { hooksFor } from '../hooks/hooks.js';
import { decide } from '../review/decide.js';
import type { InboxRow } from '../store/inbox.js';
import { findReview } from '../store/reviews.js';
import type { Claim, Draft, Ending } from './claim.js';
import { audienceOf, stop } from './endings.js';
import { STOPPED } from './notices.js';
import { entryOf, turnIdOf } from './opening.js';

export const interrupts = ({ kind }: InboxRow): boolean => kind === 'stop' || kind === 'new';

/** Applies every /stop and /new that is waiting: the open turn ends, and so does all that was sent before them. */
export const interrupt =
  (claim: Claim): Ending =>
  async (draft) => {
    const waiting = claim.waiting();
    const last = waiting.findLast(interrupts);
    if (!last) return;
    const rows = waiting.filter(({ seq }) => seq <= last.seq);

    const { turn } = draft.state;
    if (turn) {
      const { awaiting } = turn.progress;
      if (awaiting?.for === 'review') await withdraw(claim, awaiting.id, last);
      await stop(claim, 'user_cancelled')(draft);
    }
    const told = new Set(turn ? [addressKey(audienceOf(turn.opening))] : []);
    for (const row of rows) if (row.kind === 'message') cancel(claim, draft, row, told);

    const reset = rows.find(({ kind }) => kind === 'new');
    if (reset) startAfresh(claim, draft, reset);
    draft.taken = last.seq;
  };

/** An uncertain effect stays on the desk: no asker can say that it did not happen. */
async function withdraw({ store }: Claim, reviewId: string, { body: { asker } }: InboxRow): Promise<void> {
  const review = await findReview(store, reviewId);
  if (!review || review.item.subject.kind === 'effect') return;
  const by = { id: `${asker.address.platform}:${asker.person.id}`, name: asker.person.name };
  await decide(store, review, { action: 'withdraw', by });
}

/** Ends a message whose turn never began. */
function cancel({ sessionId }: Claim, draft: Draft, row: InboxRow, told: Set<string>): void {
  const turnId = turnIdOf(sessionId, row);
  const entry = entryOf(row);
  const address = audienceOf({ asker: row.body.asker, entry });
  if (!told.has(addressKey(address))) {
    draft.parts.push(...partsFor(address, STOPPED.user_cancelled, derivedId(turnId, 'stopped'), turnId));
    told.add(addressKey(address));
  }
  const outcome = { kind: 'stopped', reason: 'user_cancelled' } as const;
  draft.entries.push({ turnId, at: new Date(), event: { type: 'outcome', outcome, spent: { usd: 0, tokens: 0 } } });
  draft.wakes ??= entry.parent?.sessionId;
}

function startAfresh({ sessionId, config, hooks, log }: Claim, draft: Draft, row: InboxRow): void {
  if (draft.state.messages.length > 0) {
    const { asker } = row.body;
    const { mode, agent = bindingOf(config, asker)?.agent ?? 'default' } = entryOf(row);
    const scope = { sessionId, turnId: turnIdOf(sessionId, row), agent, mode, asker };
    void hooksFor(hooks, scope, { log, signal: new AbortController().signal }).observe('SessionEnd', {});
  }
  draft.state = blankState(draft.state.generation + 1);
}
