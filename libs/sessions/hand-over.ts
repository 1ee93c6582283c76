import type { Opening, OpenTurn } from '../agent/state.js';
import { partsFor } from '../channels/parts.js';
import type { Quote } from '../core/content.js';
import { derivedId, newId } from '../core/ids.js';
import { withSourceList } from '../core/passage.js';
import { principalKey, principalKeyOf } from '../core/principal.js';
import { clip } from '../core/text.js';
import type { InboxRow } from '../store/inbox.js';
import type { InboxBody } from '../store/records.js';
import { type Thread, threadUpTo } from '../store/thread.js';
import { type Ending, record, spentBy, tell } from '../turns/draft.js';
import { addEnding, openReview } from '../turns/endings.js';
import { ALREADY_HANDED_OVER, HANDED_OVER } from '../turns/notices.js';
import { openTurn } from '../turns/opening.js';
import type { LeasedSession } from './lease.js';

const THREAD_MESSAGES = 30;
const REMARK_CHARACTERS = 4000;
const THREAD_FILES = 5;

/** A row of `ask_human` repeats the request, and was not written in the chat. */
const wasWritten = ({ trigger }: InboxBody): boolean => trigger.kind !== 'handover' || trigger.summary === undefined;

function saidIn(body: InboxBody): Quote[] {
  const { earlier = [], quote, asker, text } = body;
  return [...earlier, ...(quote ? [quote] : []), { author: asker.person.name, text: wasWritten(body) ? text : '' }];
}

/** What people wrote and what was answered, in order. */
function transcriptOf({ messages, turns }: Thread): Quote[] {
  // A message that brings the thread's history from the messenger has all that came before it.
  const from = messages.findLast(({ body }) => body.earlier?.length)?.at ?? new Date(0);
  const answers = turns.flatMap(({ outcome, endedAt }) =>
    outcome?.kind === 'answered' && endedAt
      ? { at: endedAt, said: [{ author: outcome.author ?? 'Agate', text: withSourceList(outcome) }] }
      : [],
  );
  return [...messages.map(({ at, body }) => ({ at, said: saidIn(body) })), ...answers]
    .filter(({ at }) => at >= from)
    .sort((a, b) => a.at.getTime() - b.at.getTime())
    .flatMap(({ said }) => said)
    .filter(({ text }) => text.trim() !== '')
    .slice(-THREAD_MESSAGES)
    .map(({ author, text }) => ({ author, text: clip(text, REMARK_CHARACTERS) }));
}

/** A bare `!human` is about its sender's latest words or, if they have written none, about the thread's. */
function questionIn(
  { messages }: Thread,
  transcript: Quote[],
  principal: string,
): Pick<Opening, 'request' | 'questionId'> {
  const own = messages.filter(({ body }) => principalKeyOf(body.asker) === principal && body.text.trim() !== '');
  return {
    request: own.at(-1)?.body.text ?? transcript.at(-1)?.text ?? '',
    questionId: own.findLast(({ body }) => wasWritten(body))?.id,
  };
}

const isHandoverOf =
  (principal: string) =>
  ({ opening }: OpenTurn): boolean =>
    opening.trigger.kind === 'handover' && principalKey(opening.principal) === principal;

/** Puts a question and its thread on a card. Its turn is then held until a reviewer writes the answer. */
export const handOver =
  (session: LeasedSession, row: InboxRow): Ending =>
  async (draft) => {
    const { asker, trigger, text, uploads = [] } = row.body;
    const principal = principalKeyOf(asker);
    if (text.trim() === '' && uploads.length === 0 && draft.state.turns.some(isHandoverOf(principal))) {
      draft.taken.add(row.seq);
      draft.parts.push(...partsFor(asker.address, ALREADY_HANDED_OVER, derivedId(session.sessionId, row.seq)));
      return;
    }

    const turn = openTurn(session, draft, [row]);
    const thread = await threadUpTo(session.store, session.sessionId, row.seq, THREAD_MESSAGES);
    const transcript = transcriptOf(thread);
    turn.opening = { ...turn.opening, ...questionIn(thread, transcript, principal) };
    const { agent, request } = turn.opening;
    // An answer in the thread may repeat personal data. No model runs in this turn, so none is named.
    if (thread.turns.some(({ personal }) => personal)) turn.progress.personalTo = '';
    record(draft, turn, { type: 'turn_started', asker, agent, mode: 'DAEMON', request });

    const reviewId = newId();
    await openReview(session, draft, turn, reviewId, {
      kind: 'question',
      summary: trigger.kind === 'handover' ? trigger.summary : undefined,
      thread: transcript,
      files: thread.messages.flatMap(({ body }) => body.uploads ?? []).slice(-THREAD_FILES),
    });
    tell(session, draft, turn, HANDED_OVER, 'handed over');
    // The question itself has not been past the hooks, so it stays out of the history.
    addEnding(draft, turn, `A question from ${JSON.stringify(asker.person.id)} has been handed over to a reviewer.`);
    record(draft, turn, { type: 'outcome', outcome: { kind: 'handed_over', reviewId }, spent: spentBy(turn) });
    turn.progress.waiting = { for: 'release', reviewId };
  };
