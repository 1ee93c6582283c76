import { principalKeyOf } from '../core/principal.js';
import { isAlert } from '../core/trigger.js';
import type { Waiting } from '../core/waiting.js';
import { reviewIdOf } from '../core/waiting.js';
import type { InboxRow } from '../store/inbox.js';
import { isInterrupt } from '../store/inbox.js';
import type { Decision, HeldAnswer, InboxBody } from '../store/records.js';
import type { Start } from '../turns/run.js';

// The state machine of a session. It is pure: `advance` gathers the facts, and carries the answer out.

/** How far an open turn has got. */
export type Phase =
  | { phase: 'running' }
  /** It stands in the middle of its work, so the conversation is paused. */
  | { phase: 'waiting'; waiting: Waiting; isOver: boolean }
  /** `decision` is missing until there is one. */
  | { phase: 'held'; reviewId: string; answer?: HeldAnswer; decision?: Decision };

/** `holdsUpAsker` says whether its principal's later messages wait while it is held. */
export type TurnFacts = { id: string; principal: string; holdsUpAsker: boolean } & Phase;

export interface Facts {
  damaged: boolean;
  /** How many times in a row the session has been claimed without progress or an excuse. */
  attempts: number;
  /** Oldest first, as is the inbox. */
  turns: readonly TurnFacts[];
  inbox: readonly InboxRow[];
}

/** A message that has to wait for a reviewer's decision on a turn. */
export interface KeptWaiting {
  row: InboxRow;
  turnId: string;
  reviewId: string;
}

/** One step of one principal's turn. Only `run` needs a model. */
export type TurnAction = { principal: string } & (
  | { do: 'run'; start: Start }
  | { do: 'release'; turnId: string; answer: HeldAnswer; edit?: string }
  | { do: 'reject'; turnId: string; expired: boolean }
  | { do: 'hand_over'; rows: [InboxRow] }
  /** Sends what a reviewer has written in answer to a handover. */
  | { do: 'relay'; turnId: string; text: string; author: string }
);

export type Action =
  | TurnAction
  | { do: 'report_damage' }
  | { do: 'interrupt'; commands: InboxRow[] }
  | { do: 'give_up'; action: TurnAction }
  | { do: 'rest'; keptWaiting: KeptWaiting[] };

/**
 * A turn whose worker has died under it this many times in a row is a suspect: see `Quarantine`. It is less than half
 * of `MAX_ATTEMPTS`, so that a suspect outlives a new killer, which may run beside it until it is a suspect too.
 */
export const SUSPECT_ATTEMPTS = 2;
/** A turn that has taken this many workers down, or failed on them, is not tried again. */
export const MAX_ATTEMPTS = 5;

export function nextAction(facts: Facts): Action {
  if (facts.damaged) return { do: 'report_damage' };
  const commands = facts.inbox.filter(isInterrupt);
  if (commands.length > 0) return { do: 'interrupt', commands };

  const decided = facts.turns.flatMap((turn) => afterDecision(turn) ?? []);
  const ending = decided.find((action) => action.do !== 'run') ?? nextHandover(facts.inbox);
  const run = nextRun(
    facts,
    decided.find((action) => action.do === 'run'),
  );
  const action = ending ?? run;
  if (!action) return { do: 'rest', keptWaiting: keptWaiting(facts) };
  // A run is far likelier to have brought the workers down than an ending that was decided meanwhile.
  return facts.attempts > MAX_ATTEMPTS ? { do: 'give_up', action: run ?? action } : action;
}

/** A question for a person needs no model, and so waits for no turn that is held or paused. */
function nextHandover(inbox: readonly InboxRow[]): TurnAction | undefined {
  const row = inbox.find(({ kind, ready, body }) => kind === 'message' && ready && body.trigger.kind === 'handover');
  return row && { do: 'hand_over', principal: principalKeyOf(row.body.asker), rows: [row] };
}

/** The turn at work goes first, then a held one that a reviewer has `sentBack`, and then a new one. */
function nextRun({ turns, inbox }: Facts, sentBack: TurnAction | undefined): TurnAction | undefined {
  const atWork = turns.find(({ phase }) => phase !== 'held');
  const heldUp = new Set(turns.flatMap(({ principal, holdsUpAsker }) => (holdsUpAsker ? principal : [])));
  if (!atWork) return sentBack ?? nextTurn(inbox, heldUp);
  if (atWork.phase === 'waiting' && !atWork.isOver) return undefined;
  return { do: 'run', principal: atWork.principal, start: { from: 'checkpoint', turnId: atWork.id } };
}

/** What follows from the decision on a held answer. */
function afterDecision(turn: TurnFacts): TurnAction | undefined {
  if (turn.phase !== 'held' || !turn.decision) return undefined;
  const { id: turnId, principal, answer } = turn;
  const { action, by, input = '' } = turn.decision;
  if (action === 'answer') return { do: 'relay', principal, turnId, text: input, author: by?.name ?? '' };
  if (answer && action === 'approve') return { do: 'release', principal, turnId, answer };
  if (answer && action === 'edit') return { do: 'release', principal, turnId, answer, edit: input };
  if (answer && action === 'rejudge')
    return { do: 'run', principal, start: { from: 'judgment', turnId, held: answer } };
  if (answer && action === 'revise') {
    return { do: 'run', principal, start: { from: 'revision', turnId, held: answer, instruction: input } };
  }
  return { do: 'reject', principal, turnId, expired: action === 'expire' };
}

/**
 * The next turn begins with the first waiting message. The messages of people whose answer is `held` are passed over,
 * as are alerts that are still being gathered. A row that is still being fetched holds back all after it.
 */
function nextTurn(inbox: readonly InboxRow[], held: ReadonlySet<string>): TurnAction | undefined {
  const eligible = inbox.filter((row) => row.kind !== 'message' || !held.has(principalKeyOf(row.body.asker)));
  const firstUnready = eligible.findIndex(({ ready }) => !ready);
  const ready = firstUnready < 0 ? eligible : eligible.slice(0, firstUnready);
  const first = ready.find(({ kind, isGathering }) => kind === 'message' && !isGathering)?.body;
  if (!first) return undefined;
  const rows = isAlert(first) ? alertsWith(first, ready) : messagesWith(first, ready);
  return { do: 'run', principal: principalKeyOf(first.asker), start: { from: 'inbox', rows } };
}

const isAlertRow = ({ kind, body }: InboxRow): boolean => kind === 'message' && isAlert(body);

/** Context that follows a turn's last message is left for the next turn. */
const upToLastMessage = (rows: InboxRow[]): InboxRow[] =>
  rows.slice(0, rows.findLastIndex(({ kind }) => kind === 'message') + 1);

/**
 * A first message, those of the same principal that follow it, and the context among them. Alerts do not come between
 * them. What came from elsewhere than a chat runs alone.
 */
function messagesWith(first: InboxBody, rows: readonly InboxRow[]): InboxRow[] {
  const said = rows.filter((row) => !isAlertRow(row));
  const end = said.findIndex(({ kind, body }) => kind === 'message' && body !== first && !joins(first, body));
  return upToLastMessage(end < 0 ? said : said.slice(0, end));
}

/** All the alerts of one sender, so that a person behind them waits for one turn only, and the context ahead of that person. */
function alertsWith(first: InboxBody, rows: readonly InboxRow[]): InboxRow[] {
  const sender = principalKeyOf(first.asker);
  const asked = rows.find((row) => row.kind === 'message' && !isAlertRow(row))?.seq ?? Number.POSITIVE_INFINITY;
  return upToLastMessage(
    rows.filter((row) =>
      row.kind === 'message' ? isAlertRow(row) && principalKeyOf(row.body.asker) === sender : row.seq < asked,
    ),
  );
}

const joins = (first: InboxBody, next: InboxBody): boolean =>
  first.trigger.kind === 'chat' &&
  next.trigger.kind === 'chat' &&
  principalKeyOf(first.asker) === principalKeyOf(next.asker);

/** A message waits for its sender's own held answer, or else for the tool call that has paused the conversation. */
function keptWaiting({ turns, inbox }: Facts): KeptWaiting[] {
  return inbox.flatMap((row) => {
    if (row.kind !== 'message' || row.body.trigger.kind !== 'chat' || isAlert(row.body)) return [];
    const sender = principalKeyOf(row.body.asker);
    const own = turns.find(({ principal, holdsUpAsker }) => holdsUpAsker && principal === sender);
    const turn = own ?? turns.find(({ phase }) => phase === 'waiting');
    const reviewId =
      turn?.phase === 'held' ? !turn.decision && turn.reviewId : turn?.phase === 'waiting' && reviewIdOf(turn.waiting);
    return turn && reviewId ? [{ row, turnId: turn.id, reviewId }] : [];
  });
}
