import { newProgress, type Opening } from '../agent/state.js';
import { principalKey, principalKeyOf, sendsAlerts } from '../core/principal.js';
import { pause } from '../core/time.js';
import { isUnasked, parentOf } from '../core/trigger.js';
import { hasWaitingWords, type InboxRow } from '../store/inbox.js';
import { conductOf } from './conduct.js';
import type { TurnContext } from './context.js';
import { record } from './draft.js';
import { addRows } from './input.js';
import { spanOfTurn } from './opening.js';
import { deliveryOf } from './rights.js';

// What a person says while their turn is at work is a correction, and joins that turn.

/** How long a step waits for the files of a correction. Without them, it is left for the next step. */
const FETCH = { tries: 40, everyMs: 250 };

const SAID_LATER = '[Said later, while the work went on:]';
const READ_FIRST =
  'The person has said more since you decided on this call, so it is held back. Read that, and make the call again if it is still wanted.';
const REPORT_FIRST =
  'The person has said more to the agent that you work for, so this call is held back. Change nothing more, and report how far you have got.';

/** An alert is data, and corrects nothing. A correction need not mention the bot, since it is at work for its sender. */
export function correctionsAmong(rows: readonly InboxRow[], { principal, trigger, lastSeq = 0 }: Opening): InboxRow[] {
  if (principal.kind !== 'person' || trigger.kind !== 'chat') return [];
  return rows.filter(
    ({ seq, kind, body }) =>
      seq > lastSeq &&
      (kind === 'message' || kind === 'context') &&
      body.trigger.kind === 'chat' &&
      principalKeyOf(body.asker) === principalKey(principal),
  );
}

async function unread({ claim, turn }: TurnContext): Promise<InboxRow[]> {
  await claim.checkInterrupts();
  return correctionsAmong(claim.inbox(claim.draft), turn.opening);
}

/** What to tell the model in place of beginning an effect, if there is a correction that has yet to be read. */
export async function whyHoldBack(context: TurnContext): Promise<string | undefined> {
  const { trigger, asker, principal } = context.turn.opening;
  if (sendsAlerts(principal)) return undefined;
  const parent = parentOf(trigger);
  if (!parent) return (await unread(context)).length > 0 ? READ_FIRST : undefined;
  return (await hasWaitingWords(context.claim.store, parent.sessionId, asker.person.id)) ? REPORT_FIRST : undefined;
}

async function onceFetched(context: TurnContext): Promise<InboxRow[]> {
  for (let tries = 1; ; tries++) {
    const rows = await unread(context);
    const firstUnready = rows.findIndex(({ ready }) => !ready);
    if (firstUnready < 0) return rows;
    if (tries === FETCH.tries) return rows.slice(0, firstUnready);
    await pause(FETCH.everyMs, context.claim.signal);
  }
}

/** Puts the corrections that have come into the history, and into the request that the judge is shown. */
export async function takeCorrections(context: TurnContext): Promise<void> {
  const { claim, turn } = context;
  const { opening, progress } = turn;
  // A turn that has yet to take a step has only just read its inbox.
  if (progress.batches === 0 && progress.repairs === 0) return;
  const rows = await onceFetched(context);
  const last = rows.at(-1);
  if (!last) return;

  const { request, blocks } = await addRows(
    context,
    rows.map((row) => ({ ...row, kind: 'message' })),
  );
  const asked = rows.findLast(({ kind, body }) => kind === 'message' && !isUnasked(body.trigger));
  for (const { seq } of rows) claim.draft.taken.add(seq);
  turn.opening = {
    ...opening,
    trigger: asked?.body.trigger ?? opening.trigger,
    request: request === undefined ? opening.request : `${opening.request}\n\n${SAID_LATER}\n${request}`,
    lastSeq: last.seq,
    questionId: asked?.messageId ?? opening.questionId,
  };
  claim.workFor(spanOfTurn(turn));
  // A turn that nobody had asked for may have been addressed by now.
  context.conduct = { ...conductOf(claim.config, turn.opening), delivery: deliveryOf(context) };
  progress.streak = newProgress().streak;
  record(claim.draft, turn, { type: 'corrected', text: request ?? '', blocks });
}
