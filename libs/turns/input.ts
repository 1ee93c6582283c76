import { addShared } from '../agent/history.js';
import { principalKeyOf } from '../core/principal.js';
import type { InboxRow } from '../store/inbox.js';
import type { HookBlock } from '../store/records.js';
import { isAnswered } from '../store/turns.js';
import type { Claim } from './claim.js';
import type { TurnContext } from './context.js';
import { recordStart, redacted, tell } from './draft.js';
import { PARTLY_BLOCKED } from './notices.js';
import { promptOf } from './prompt.js';
import { transcriptsOf } from './speech.js';

/** What a turn has read of some rows. It has no `request` if the hooks have blocked every message among them. */
interface Input {
  request?: string;
  blocks?: HookBlock[];
}

/** An edit that was stored while its message's turn still ran, if that turn has since answered. It needs no second answer. */
export async function answeredEditAmong(
  { store, sessionId }: Claim,
  rows: readonly InboxRow[],
): Promise<InboxRow | undefined> {
  for (const row of rows) {
    const { asker, edits } = row.body;
    if (edits !== undefined && (await isAnswered(store, sessionId, principalKeyOf(asker), edits))) return row;
  }
  return undefined;
}

/** Puts rows into the history, past the hooks. If it throws `Parked`, no hook has seen them yet. */
export async function addRows(context: TurnContext, rows: readonly InboxRow[]): Promise<Input> {
  const { claim, turn, hooks, results } = context;
  const transcripts = await transcriptsOf(context, rows);
  const blocks: HookBlock[] = [];
  const onBlock = (block: HookBlock): void => void blocks.push(redacted(block, claim));
  const prompt = await promptOf({ claim, hooks, transcripts, results, onBlock }, rows);
  if (prompt) addShared(claim.draft.state, turn, prompt.message);
  const goesOn = prompt !== undefined || turn.opening.request !== '';
  if (goesOn && blocks.some(({ what }) => what === 'message')) {
    tell(claim, claim.draft, turn, PARTLY_BLOCKED, `blocked ${rows.at(-1)?.seq}`);
  }
  return { request: prompt?.request, blocks: blocks.length > 0 ? blocks : undefined };
}

/** Begins a turn with its messages. Gives false if the hooks leave nothing to answer. */
export async function takeInput(context: TurnContext, rows: readonly InboxRow[]): Promise<boolean> {
  const { claim, turn, hooks, scope } = context;
  const { progress } = turn;
  const wasParkedHere = progress.unread !== undefined;
  if (claim.draft.state.messages.length === 0 && !wasParkedHere) await hooks.observe('SessionStart', {});
  progress.unread = rows.map(({ seq }) => seq);
  const input = await addRows(context, rows);
  progress.unread = undefined;
  const { request = '', blocks } = input;
  turn.opening = { ...turn.opening, request };
  const { asker, agent } = turn.opening;
  recordStart(claim.draft, turn, { type: 'turn_started', asker, agent, mode: scope.mode, request, blocks });
  return input.request !== undefined;
}
