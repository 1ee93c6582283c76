import type { CommandName } from '../channels/channel.js';
import { COMMANDS } from '../channels/channel.js';
import { messengerOf } from '../channels/messengers.js';
import { principalOf } from '../core/principal.js';
import { describeSteps } from '../core/tool-step.js';
import type { Waiting } from '../core/waiting.js';
import type { Runtime } from '../sessions/runtime.js';
import { balanceOf, capsFor, describeCap, describeSpend } from '../spending/budget.js';
import type { SessionStatus } from '../store/progress.js';
import { sessionStatus } from '../store/progress.js';
import type { Activity } from '../store/records.js';
import { readBalances } from '../store/spend.js';
import { spentIn } from '../store/turns.js';
import type { Sender } from '../turns/feature.js';
import { HELP, NOTHING_TO_STOP } from './notices.js';
import { why } from './why.js';

/** `console` is admitted apart from the others, since it needs no binding and belongs to no conversation. */
type ConversationCommand = Exclude<CommandName, 'console'>;
export type Control = Exclude<ConversationCommand, 'ask'>;

const NAMES = Object.keys(COMMANDS).filter((name): name is ConversationCommand => name !== 'console');

/**
 * A command is the first word of a message. `new` must stand alone, so "!new users can't log in" resets nothing. An
 * `ask` with no question, and no file or quote to ask about, gets the help.
 */
export function commandIn(text: string, hasSubject = false): { name: ConversationCommand; rest: string } | undefined {
  const [, word, rest = ''] = /^\s*[!/]([a-z]+)(?:\s+(.*))?$/is.exec(text) ?? [];
  const name = NAMES.find((each) => each === word?.toLowerCase());
  if (name === 'ask' && rest.trim() === '' && !hasSubject) return { name: 'help', rest: '' };
  return name && (name !== 'new' || rest.trim() === '') ? { name, rest } : undefined;
}

const FOR_REVIEWER = 'Waiting for a reviewer.';
const WAITING: Record<Waiting['for'], string> = {
  approval: FOR_REVIEWER,
  settlement: FOR_REVIEWER,
  release: FOR_REVIEWER,
  children: 'Waiting for sub-agents.',
  lock: 'Waiting for a tool that another conversation is using, or that is still starting.',
  budget: 'Waiting for others to finish, since the budget is nearly spent.',
  provider: "Waiting for the model's provider, which is having trouble.",
  lane: 'Waiting in the queue, since you have other requests running.',
  sign_in: 'Waiting for the asker to sign in.',
};

function describeActivity(activity?: Activity): string {
  if (activity?.doing === 'tool') return `Working: using ${activity.tool}…`;
  return activity?.doing === 'checking' ? 'Working: checking the answer…' : 'Working on it…';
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
      return WAITING[status.waiting.for];
    case 'running': {
      const { activity } = status;
      return describeActivity(activity) + (activity?.steps ? `\nSo far: ${describeSteps(activity.steps)}.` : '');
    }
  }
}

async function status({ config, store }: Runtime, sessionId: string, { asker, agent }: Sender): Promise<string> {
  const caps = capsFor(config.budgets, { principal: principalOf(asker), agent }, new Date());
  const keys = caps.map(({ key }) => key);
  const balances = await readBalances(store, keys);
  return [
    describeStatus(await sessionStatus(store, sessionId, asker.person.id)),
    `Spent in this conversation: ${describeSpend(await spentIn(store, sessionId))}.`,
    ...caps.map((cap) => `Budget: ${describeCap(cap, balanceOf(cap, balances).spent)}.`),
  ].join('\n');
}

/** The reply to a command that ends no work. */
export async function replyTo(
  runtime: Runtime,
  name: Exclude<Control, 'stop' | 'new'>,
  sessionId: string,
  sender: Sender,
  words: string,
): Promise<string> {
  const { platform } = sender.asker.address;
  const help = [HELP, ...(platform === 'local' ? [] : [messengerOf(platform).commandHint])].join('\n');
  switch (name) {
    case 'help':
      return help;
    case 'status':
      return status(runtime, sessionId, sender);
    case 'why':
      return why(runtime, sessionId, sender.asker);
    default: {
      const command = runtime.features.find(({ commands }) => commands?.[name])?.commands?.[name];
      return command ? command(runtime, sender, words) : help;
    }
  }
}
