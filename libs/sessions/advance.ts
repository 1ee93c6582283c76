import { marksOf } from '../channels/formatter/format.js';
import { partsFor } from '../channels/parts.js';
import { derivedId } from '../core/ids.js';
import { LeaseLost } from '../core/lease.js';
import { referenceTo } from '../core/passage.js';
import { principalKey, principalKeyOf } from '../core/principal.js';
import type { InboxRow, WorkSpan } from '../store/inbox.js';
import { Interrupted, isClaimable } from '../store/sessions.js';
import { endingIfAccessLost } from '../turns/access.js';
import { HandedOver } from '../turns/claim.js';
import { conductOf } from '../turns/conduct.js';
import type { Draft, Ending } from '../turns/draft.js';
import { copyDraft, turnIn } from '../turns/draft.js';
import { deliver, reject, stop } from '../turns/endings.js';
import type { Feature } from '../turns/feature.js';
import { refreshMemberships } from '../turns/memberships.js';
import { MEANWHILE, pausedFor } from '../turns/notices.js';
import { openTurn, spanOfTurn } from '../turns/opening.js';
import type { TurnRunner } from '../turns/run.js';
import { reportDamagedHistory } from './damage.js';
import { factsOf, readReviews } from './facts.js';
import { handOver } from './hand-over.js';
import { interrupt } from './interrupt.js';
import type { LeasedSession } from './lease.js';
import { leaseSession } from './lease.js';
import { tellReviewers } from './meanwhile.js';
import type { Action, KeptWaiting, TurnAction } from './next-action.js';
import { MAX_ATTEMPTS, nextAction, SUSPECT_ATTEMPTS } from './next-action.js';
import type { Runtime } from './runtime.js';

const nothing: Ending = () => {};

/**
 * Moves a session on by one action. Without `runTurn`, as on a gateway, it does only what needs no model. It never
 * rejects: whatever fails, the session stays due and is claimed again.
 */
export async function advance(
  runtime: Runtime,
  sessionId: string,
  halt: AbortSignal,
  runTurn?: TurnRunner,
): Promise<void> {
  const { store, queue, quarantine, features, log } = runtime;
  let session: LeasedSession | undefined;
  let leaveQuarantine: (() => Promise<void>) | undefined;
  try {
    session = await leaseSession(runtime, sessionId, halt, runTurn && SUSPECT_ATTEMPTS);
    if (!session && runTurn && (await isClaimable(store, sessionId))) {
      leaveQuarantine = quarantine.enter(sessionId);
      session = leaveQuarantine && (await leaseSession(runtime, sessionId, halt));
    }
    if (session && (await act(session, features, runTurn))) await queue.wake(sessionId);
  } catch (err) {
    const expected = err instanceof HandedOver || err instanceof LeaseLost;
    log[expected ? 'info' : 'error']({ err, sessionId }, 'A turn was cut off. It goes on from its checkpoint.');
    if (await session?.abandon(err)) await queue.wake(sessionId);
  } finally {
    await leaveQuarantine?.();
  }
}

/** Carries out the next action, commits it and ends the lease. Gives whether the session is still due. */
async function act(session: LeasedSession, features: readonly Feature[], runTurn?: TurnRunner): Promise<boolean> {
  const { damaged, attempts } = session;
  // This comes after the claim, so it has the memberships by which each message in the inbox was admitted.
  await refreshMemberships(session);
  const reviews = await readReviews(session);
  const action = nextAction({ damaged, attempts, ...factsOf(session, session.draft, reviews) });
  try {
    session.workFor('principal' in action ? spanOfAction(session.draft, action) : undefined);
    const ending = await endingFor(session, action, runTurn);
    const last = copyDraft(session.draft);
    await ending(last);
    for (const turn of last.ended) for (const feature of features) await feature.onTurnEnd?.(turn, session, last);

    const ranFor = (action.do === 'run' && runTurn) || action.do === 'hand_over' ? action.principal : undefined;
    const next = nextAction({ damaged: false, attempts: 0, ...factsOf(session, last, reviews, ranFor) });
    if (next.do === 'rest') for (const each of next.keptWaiting) explainWait(session, last, each);
    await tellReviewers(session, last);
    return await session.release(last, next.do !== 'rest');
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    // The /stop is in the inbox now, and so is the next action.
    return act(session, features);
  }
}

/** The open turn that an action is about, or the rows with which it begins one. */
const targetOf = (action: TurnAction): { turnId: string } | { rows: InboxRow[] } =>
  action.do === 'run' ? action.start : action;

function spanOfAction(draft: Draft, action: TurnAction): WorkSpan {
  const at = targetOf(action);
  if (!('rows' in at)) return spanOfTurn(turnIn(draft, at.turnId));
  return { principal: action.principal, firstSeq: at.rows[0]?.seq, lastSeq: at.rows.at(-1)?.seq };
}

function endingFor(session: LeasedSession, action: Action, runTurn?: TurnRunner): Ending | Promise<Ending> {
  switch (action.do) {
    case 'report_damage':
      return reportDamagedHistory(session);
    case 'interrupt':
      return interrupt(session, action.commands);
    case 'run':
      return runTurn?.(session, action.start) ?? nothing;
    case 'release':
      return release(session, action);
    case 'reject':
      return reject(session, action.turnId, action);
    case 'hand_over':
      return handOver(session, ...action.rows);
    case 'relay': {
      const { turnId, text, author } = action;
      return deliver(session, turnId, { by: 'person', text: session.redact(text), files: [], author });
    }
    case 'give_up':
      return giveUp(session, action.action);
    case 'rest':
      return nothing;
  }
}

async function release(
  session: LeasedSession,
  { turnId, answer, edit }: Extract<Action, { do: 'release' }>,
): Promise<Ending> {
  const lost = await endingIfAccessLost(session, turnIn(session.draft, turnId).opening);
  if (lost) return lost;
  const { files, cutShort } = answer;
  const text = edit === undefined ? answer.text : session.redact(edit);
  // An edit may have taken marks out.
  const marks = answer.citations ? await marksOf(text, session) : [];
  const citations = answer.citations?.filter(({ number }) => marks.includes(number));
  const how = edit === undefined ? { by: 'release' as const, cutShort } : { by: 'edit' as const };
  const sent = { ...how, text, files, sources: citations?.map(referenceTo) };
  return deliver(session, turnId, sent, () => ({ ...answer, text, citations }));
}

const giveUp =
  (session: LeasedSession, action: TurnAction): Ending =>
  (draft) => {
    session.log.error(`A turn was begun ${MAX_ATTEMPTS} times without progress, and ends as internal_error.`);
    const at = targetOf(action);
    const turnId = 'rows' in at ? openTurn(session, draft, at.rows).opening.id : at.turnId;
    return stop(session, turnId, 'internal_error')(draft);
  };

/** Tells a sender why their message has to wait, once for each review. */
function explainWait({ config }: LeasedSession, draft: Draft, { row, turnId, reviewId }: KeptWaiting): void {
  if (conductOf(config, row.body).isQuiet) return;
  const { asker } = row.body;
  const { opening } = turnIn(draft, turnId);
  const sender = principalKeyOf(asker);
  const isOwn = sender === principalKey(opening.principal);
  const notice = isOwn ? MEANWHILE : pausedFor(opening.asker.person.name);
  draft.parts.push(...partsFor(asker.address, notice, derivedId(reviewId, 'meanwhile', ...(isOwn ? [] : [sender]))));
}
