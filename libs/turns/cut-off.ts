import type { BatchCall } from '../agent/batch.js';
import { addWork } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { findReceipts } from '../store/receipts.js';
import type { ExactCall, ToolResult } from '../store/records.js';
import { UNKNOWN_OUTCOME } from '../tools/executor.js';
import { failed, said } from '../tools/tool.js';
import type { Claim } from './claim.js';
import type { Draft } from './draft.js';
import { record } from './draft.js';

/** The rule behind a call that was never ruled on, or never finished. Its name may be any text of the model's. */
export const CUT_OFF = 'the turn ended';

/** Some tools need no receipt, and sub-agents have effects of their own. */
const NO_RECEIPT =
  'The turn ended before this call gave a result. If it starts or stores anything, look at what was done before you repeat it.';

/** Gives each call that a stopped turn leaves open its true result. Returns the effects whose outcome is unknown. */
export async function closeCalls(
  { store }: Claim,
  draft: Draft,
  turn: OpenTurn,
  calls: readonly BatchCall[],
): Promise<ExactCall[]> {
  if (calls.length === 0) return [];
  const ids = calls.map(({ operationId }) => operationId);
  const receipts = await findReceipts(store, ids);

  const doubtful: ExactCall[] = [];
  for (const { id: callId, operationId, name, input } of calls) {
    const receipt = receipts.get(operationId);
    let result: ToolResult;
    if (receipt?.state === 'prepared') {
      result = failed(UNKNOWN_OUTCOME);
      doubtful.push(receipt.call);
      record(draft, turn, { type: 'tool_call', ...receipt.call, status: 'uncertain', rule: 'its receipt' });
    } else if (receipt && receipt.state !== 'did_not_happen') {
      // Its output has not been through `PostToolUse`, so the model may not see it.
      result = said('This call ran, but the turn ended before its result was read. Do not repeat it.');
      record(draft, turn, { type: 'tool_call', ...receipt.call, status: 'ok', rule: 'its receipt' });
    } else {
      result = failed(receipt ? 'The turn ended before this call had any effect.' : NO_RECEIPT);
      record(draft, turn, { type: 'tool_call', operationId, tool: name, args: input, status: 'error', rule: CUT_OFF });
    }
    addWork(draft.state, turn, { role: 'tool', callId, content: result.content, isError: result.isError });
  }
  return doubtful;
}
