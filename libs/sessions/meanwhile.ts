import { clip } from '../core/text.js';
import { hooksFor } from '../hooks/hooks.js';
import { mayBeQuoted, showMeanwhile } from '../review/meanwhile.js';
import type { InboxRow } from '../store/inbox.js';
import { openRequestsOf } from '../store/reviews.js';
import { hookScopeOf } from '../turns/context.js';
import type { Draft } from '../turns/draft.js';
import { screen } from '../turns/prompt.js';
import { correctionsAmong } from '../turns/steering.js';
import type { LeasedSession } from './lease.js';

const MAX_MESSAGES = 10;
const MESSAGE_CHARACTERS = 2000;

const wordsOf = ({ body: { text, uploads, toFetch } }: InboxRow): string =>
  [text, ...(uploads ?? toFetch?.files ?? []).map(({ name }) => `[File: ${name}]`)].join('\n').trim();

/** While a call of this session or of its sub-agents waits for approval, shows its reviewers what no turn has read yet. */
export async function tellReviewers(session: LeasedSession, draft: Draft): Promise<void> {
  const { config, store, sessionId, log } = session;
  const turn = draft.state.turns.find(({ progress }) => ['approval', 'children'].includes(progress.waiting?.for ?? ''));
  if (!turn) return;
  const { opening } = turn;
  const rows = session
    .inbox(draft)
    .filter(({ seq, kind }) => seq > (opening.lastSeq ?? 0) && (kind === 'message' || kind === 'context'))
    .filter(({ body }) => body.trigger.kind === 'chat' && mayBeQuoted(config, body.asker, opening.asker));
  const open = await openRequestsOf(store, sessionId);
  const isAsking = open.length > 0 || draft.reviews.some(({ item }) => item.subject.kind === 'tool');
  if (!isAsking || (rows.length === 0 && !open.some(({ item }) => item.meanwhile))) return;

  // What a hook keeps from the model, and so from the request on the card, is kept from the card here too.
  const hooks = hooksFor(session.hooks, hookScopeOf(sessionId, opening), { log });
  const corrections = correctionsAmong(rows, opening);
  const screened = await Promise.all(
    rows.slice(-MAX_MESSAGES).map(async (row) => {
      const isQuoted = row.kind === 'context' && !corrections.includes(row);
      const text = await screen({ hooks, onBlock() {} }, wordsOf(row), isQuoted);
      return text ? [{ author: row.body.asker.person, text: clip(session.redact(text), MESSAGE_CHARACTERS) }] : [];
    }),
  );
  const latest = screened.flat();
  const count = latest.length + Math.max(rows.length - MAX_MESSAGES, 0);
  draft.writes.push((prisma) => showMeanwhile({ prisma, log }, sessionId, count > 0 ? { latest, count } : undefined));
}
