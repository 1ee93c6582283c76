import { addShared } from '../agent/history.js';
import type { InboxRow } from '../store/inbox.js';
import type { HookBlock } from '../store/records.js';
import type { TurnContext } from './context.js';
import { recordStart, redacted, tell } from './draft.js';
import { PARTLY_BLOCKED } from './notices.js';
import { promptOf } from './prompt.js';

/** What a turn has read of some rows. It has no `request` if the hooks have blocked every message among them. */
interface Input {
  request?: string;
  blocks?: HookBlock[];
}

/** Puts rows into the history, past the hooks. */
export async function addRows(context: TurnContext, rows: readonly InboxRow[]): Promise<Input> {
  const { claim, engine, turn, hooks, meter, results } = context;
  const blocks: HookBlock[] = [];
  const onBlock = (block: HookBlock): void => void blocks.push(redacted(block, claim));
  const prompt = await promptOf({ claim, hooks, transcribe: engine.transcribe, meter, results, onBlock }, rows);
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
  if (claim.draft.state.messages.length === 0) await hooks.observe('SessionStart', {});
  const input = await addRows(context, rows);
  const { request = '', blocks } = input;
  turn.opening = { ...turn.opening, request };
  const { asker, agent } = turn.opening;
  recordStart(claim.draft, turn, { type: 'turn_started', asker, agent, mode: scope.mode, request, blocks });
  return input.request !== undefined;
}
