import { parentOf } from '../core/trigger.js';
import type { Observation } from '../core/verdict.js';
import type { Receipt } from '../store/receipts.js';
import { listReceipts } from '../store/receipts.js';
import { addDelegatedCost } from '../store/turns.js';
import { tell } from '../turns/draft.js';
import type { Feature } from '../turns/feature.js';
import { stopChildren } from './children.js';
import { delegateTool } from './tool.js';

const CHILDREN_STOPPED = 'Sub-agents were at work, and what they have done so far stays done.';

/** A receipt's result has not been through `PostToolUse`, so the judge is told only how the call went. */
function observationOf(receipt: Receipt): Observation {
  const hasFailed = receipt.state === 'committed' ? receipt.result.isError : receipt.state === 'did_not_happen';
  const how = receipt.state === 'prepared' ? 'its outcome is unknown' : hasFailed ? 'it failed' : 'it succeeded';
  const { tool, args } = receipt.call;
  const isError = hasFailed || receipt.state === 'prepared';
  return { tool, input: JSON.stringify(args), result: `A sub-agent made this call, and ${how}.`, isError };
}

export const delegation: Feature = {
  tools: (context) => [delegateTool(context)],

  /** Each effect of the turn's sub-agents, from their receipts and not from their reports. */
  async evidence({ claim, turn }) {
    const { children } = turn.progress;
    return children ? (await listReceipts(claim.store, children.sessionIds)).map(observationOf) : [];
  },

  async onTurnEnd(turn, claim, draft) {
    if (await stopChildren(claim, turn)) tell(claim, draft, turn, CHILDREN_STOPPED, 'children');
    const parent = parentOf(turn.opening.trigger);
    if (!parent) return;
    draft.wakes = parent.sessionId;
    if (parent.turnId) draft.writes.push(addDelegatedCost(parent.turnId, turn.progress.spent));
  },
};
