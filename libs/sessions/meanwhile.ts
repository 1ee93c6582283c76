import type { Opening } from '../agent/state.js';
import { clip } from '../core/text.js';
import { hooksFor } from '../hooks/hooks.js';
import { mayBeQuoted, showMeanwhile } from '../review/meanwhile.js';
import type { InboxRow } from '../store/inbox.js';
import type { Meanwhile } from '../store/records.js';
import { openRequestsOf } from '../store/reviews.js';
import { hookScopeOf } from '../turns/context.js';
import type { Draft } from '../turns/draft.js';
import { openingOf, turnIdOf } from '../turns/opening.js';
import { screen } from '../turns/prompt.js';
import { correctionsAmong } from '../turns/steering.js';
import type { LeasedSession } from './lease.js';

const MAX_MESSAGES = 10;
const MESSAGE_CHARACTERS = 2000;

const wordsOf = ({ body: { text, uploads, toFetch } }: InboxRow): string =>
  [text, ...(uploads ?? toFetch?.files ?? []).map(({ name }) => `[File: ${name}]`)].join('\n').trim();

/** The request on a card has been through the hooks, and so is this, for the turn that will read it. */
async function quoteOf(
  session: LeasedSession,
  waiting: Opening,
  row: InboxRow,
): Promise<Meanwhile['latest'][number] | undefined> {
  const { config, sessionId, log } = session;
  const isCorrection = correctionsAmong([row], waiting).length > 0;
  const startsTurn = !isCorrection && row.kind === 'message';
  const opening = startsTurn ? openingOf(config, turnIdOf(sessionId, row), row.body) : waiting;
  const hooks = hooksFor(session.hooks, hookScopeOf(sessionId, opening), { log });
  const text = await screen({ hooks, onBlock() {} }, wordsOf(row), !isCorrection && !startsTurn);
  return text ? { author: row.body.asker.person, text: clip(session.redact(text), MESSAGE_CHARACTERS) } : undefined;
}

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

  const quotes = await Promise.all(rows.slice(-MAX_MESSAGES).map((row) => quoteOf(session, opening, row)));
  const latest = quotes.flatMap((quote) => quote ?? []);
  const count = latest.length + Math.max(rows.length - MAX_MESSAGES, 0);
  draft.writes.push((prisma) => showMeanwhile({ prisma, log }, sessionId, count > 0 ? { latest, count } : undefined));
}
