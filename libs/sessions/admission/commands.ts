import { COMMANDS, type CommandName } from '../../channels/channel.js';
import { bindingOf } from '../../config/bindings.js';
import type { Config } from '../../config/config.js';
import type { Asker } from '../../core/address.js';
import { type SessionStatus, sessionStatus } from '../../store/progress.js';
import { readBalances } from '../../store/spend.js';
import type { Store } from '../../store/store.js';
import { lastConcludedTurn, readTimeline, spentIn } from '../../store/timeline.js';
import { CHILDREN } from '../claim.js';
import { memoryCommand } from '../memory/command.js';
import { AFRESH, HELP, NATIVE_COMMANDS, NOTHING_TO_STOP } from '../notices.js';
import { balanceOf, capsFor, describeCap, describeSpend } from '../spending/budget.js';
import { explain } from './why.js';

export type Control = Exclude<CommandName, 'ask'>;

const NAMES = Object.keys(COMMANDS).filter((name): name is CommandName => name in COMMANDS);

/**
 * A command is the first word of a message. `new` must stand alone, so "!new users can't log in" resets nothing. An
 * `ask` with no question, and no file or quote to ask about, gets the help.
 */
export function commandIn(text: string, hasSubject = false): { name: CommandName; rest: string } | undefined {
  const [, word, rest = ''] = /^\s*[!/]([a-z]+)(?:\s+(.*))?$/is.exec(text) ?? [];
  const name = NAMES.find((each) => each === word?.toLowerCase());
  if (name === 'ask' && rest.trim() === '' && !hasSubject) return { name: 'help', rest: '' };
  return name && (name !== 'new' || rest.trim() === '') ? { name, rest } : undefined;
}

export function describeStatus(status: SessionStatus): string {
  switch (status.state) {
    case 'idle':
      return NOTHING_TO_STOP;
    case 'queued':
      return status.ahead === 0
        ? 'Waiting for my turn: next in the queue.'
        : `Waiting in the queue, behind ${status.ahead}.`;
    case 'waiting':
      return status.reviewId === CHILDREN ? 'Waiting for sub-agents.' : 'Waiting for a reviewer.';
    case 'running': {
      const { activity } = status;
      if (activity?.doing === 'tool') return `Working: using ${activity.tool}…`;
      return activity?.doing === 'checking' ? 'Working: checking the answer…' : 'Working on it…';
    }
  }
}

async function status(config: Config, store: Store, sessionId: string, asker: Asker): Promise<string> {
  const caps = capsFor(config.budgets, { asker, agent: bindingOf(config, asker)?.agent ?? 'default' }, new Date());
  const accounts = caps.map(({ account }) => account);
  const balances = await readBalances(store, accounts);
  return [
    describeStatus(await sessionStatus(store, sessionId)),
    `Spent in this conversation: ${describeSpend(await spentIn(store, sessionId))}.`,
    ...caps.map((cap) => `Budget: ${describeCap(cap, balanceOf(cap, balances).spent)}.`),
  ].join('\n');
}

/** What a command says at once. A /stop that has something to stop says nothing: the turn's own end does. */
export async function replyTo(
  { config, store }: { config: Config; store: Store },
  name: Control,
  sessionId: string,
  asker: Asker,
  rest = '',
): Promise<string | undefined> {
  const { platform } = asker.address;
  switch (name) {
    case 'help':
      return [HELP, ...(platform === 'local' ? [] : [NATIVE_COMMANDS[platform]])].join('\n');
    case 'new':
      return AFRESH;
    case 'stop':
      return (await sessionStatus(store, sessionId)).state === 'idle' ? NOTHING_TO_STOP : undefined;
    case 'status':
      return status(config, store, sessionId, asker);
    case 'memory':
      return memoryCommand(store, asker, rest);
    case 'why': {
      const turnId = await lastConcludedTurn(store, sessionId);
      return explain(turnId === undefined ? [] : await readTimeline(store, sessionId, turnId));
    }
  }
}
