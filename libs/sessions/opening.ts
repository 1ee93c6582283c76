import { newProgress, type Turn } from '../agent/state.js';
import { bindingOf } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import type { Entry } from '../core/authority.js';
import { derivedId } from '../core/ids.js';
import type { InboxRow } from '../store/inbox.js';
import type { Claim } from './claim.js';

export const turnIdOf = (sessionId: string, firstMessage: { seq: number }): string =>
  derivedId(sessionId, firstMessage.seq);

export const entryOf = ({ body }: InboxRow): Entry => body.entry ?? { mode: 'DAEMON' };

/** Today's config decides, so that a message gets no authority that its sender has lost since. */
export const agentFor = (
  config: Config,
  { asker, entry }: { asker: InboxRow['body']['asker']; entry?: Entry },
): string | undefined => entry?.agent ?? bindingOf(config, asker)?.agent;

/**
 * The rows of the next turn: the messages at the front of the inbox that share one binding, and the context among
 * them. A row that is still being fetched holds back all after it. What came from elsewhere than a chat runs alone.
 */
export function nextRows(config: Config, waiting: readonly InboxRow[]): InboxRow[] {
  let first: InboxRow | undefined;
  let end = 0;
  for (const [position, row] of waiting.entries()) {
    if (!row.ready || row.kind === 'stop' || row.kind === 'new') break;
    if (row.kind !== 'message') continue;
    if (first && (first.body.entry || row.body.entry)) break;
    if (first && bindingOf(config, first.body.asker) !== bindingOf(config, row.body.asker)) break;
    first ??= row;
    end = position + 1;
  }
  return waiting.slice(0, end);
}

/** Takes the rows and opens their turn in the draft. Their text enters the history later, past the hooks. */
export function openTurn({ sessionId, config, draft }: Claim, rows: readonly InboxRow[]): Turn {
  const messages = rows.filter(({ kind }) => kind === 'message');
  const [first, last] = [messages[0], messages.at(-1)];
  if (!first || !last) throw new Error('A turn needs a message');
  const { asker } = last.body;
  const id = turnIdOf(sessionId, first);
  const opening = { id, asker, agent: agentFor(config, last.body) ?? '', entry: entryOf(last), request: '' };
  draft.taken = last.seq;
  draft.state.turn = { opening, progress: newProgress(draft.state.messages.length) };
  return draft.state.turn;
}
