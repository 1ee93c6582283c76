import type { Opening, OpenTurn } from '../agent/state.js';
import { newProgress } from '../agent/state.js';
import { agentOf } from '../config/bindings.js';
import type { Config } from '../config/config.js';
import { principalWithGroups, withGroupsNoted } from '../config/groups.js';
import { derivedId } from '../core/ids.js';
import { principalKey } from '../core/principal.js';
import { echoOf, isUnasked, parentOf } from '../core/trigger.js';
import type { InboxRow, WorkSpan } from '../store/inbox.js';
import type { InboxBody } from '../store/records.js';
import type { Claim } from './claim.js';
import type { Draft } from './draft.js';
import { chargeLostCalls } from './lost-calls.js';

export const turnIdOf = (sessionId: string, firstMessage: { seq: number }): string =>
  derivedId(sessionId, firstMessage.seq);

/** Today's config decides, so that a message gets no authority that its sender has lost since. */
export function agentFor(config: Config, { asker, trigger }: Pick<Opening, 'asker' | 'trigger'>): string | undefined {
  const bound = agentOf(config, asker);
  if (parentOf(trigger)?.needsBinding && bound !== trigger.agent) return undefined;
  return trigger.agent ?? bound;
}

export const openingOf = (config: Config, id: string, { asker, trigger }: InboxBody): Opening => ({
  id,
  trigger,
  principal: principalWithGroups(config, asker),
  asker: withGroupsNoted(config, asker),
  agent: agentFor(config, { asker, trigger }) ?? '',
  request: '',
});

/** Takes one principal's rows and opens their turn in the draft. Their text enters the history later, past the hooks. */
export function openTurn({ sessionId, config }: Claim, draft: Draft, rows: readonly InboxRow[]): OpenTurn {
  const messages = rows.filter(({ kind }) => kind === 'message');
  const [first, last] = [messages[0], messages.at(-1)];
  if (!first || !last) throw new Error('A turn needs a message');
  // If any of the messages addressed the bot, the turn has been asked for. It is an echo only if all of them are.
  const { trigger } = (messages.findLast(({ body }) => !isUnasked(body.trigger) && !echoOf(body.trigger)) ?? last).body;
  const opening = {
    ...openingOf(config, turnIdOf(sessionId, first), { ...last.body, trigger }),
    firstSeq: first.seq,
    lastSeq: last.seq,
    questionId: trigger.kind === 'chat' ? last.messageId : undefined,
  };
  const turn = { opening, progress: newProgress() };
  for (const { seq } of rows) draft.taken.add(seq);
  draft.state.turns.push(turn);
  chargeLostCalls(draft, turn);
  return turn;
}

export const spanOfTurn = ({ opening: { principal, firstSeq, lastSeq } }: OpenTurn): WorkSpan => ({
  principal: principalKey(principal),
  firstSeq,
  lastSeq,
});
