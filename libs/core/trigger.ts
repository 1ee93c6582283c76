import type { Asker, Place } from './address.js';
import type { Mode } from './authority.js';
import type { Folders } from './folders.js';
import { principalOf, sendsAlerts } from './principal.js';

/**
 * What started a turn. Where it names no agent, the sender's binding decides when the turn runs. It is `unasked` if the
 * message behind it did not address the bot.
 */
export type Trigger =
  /** A message in a messenger. Only an experiment names its agent. Only a bot's post has `exchanges` and `echo`. */
  | { kind: 'chat'; agent?: string; unasked?: true; exchanges?: number; echo?: Echo }
  /** `preface` is fixed text that goes ahead of the answer, and says which schedule it is. */
  | { kind: 'schedule'; agent?: string; preface: string }
  /** A delivery to `POST /hooks/NAME`. Its agent and its prompt are those that the config gives that webhook. */
  | { kind: 'webhook'; agent?: undefined }
  | { kind: 'terminal'; agent: string; mode: 'IPC' | 'REPL'; skipVerify?: true }
  | { kind: 'mcp'; agent: string }
  | { kind: 'delegation'; agent: string; mode: Mode; parent: Parent; unasked?: true }
  /** `!human`, or the tool `ask_human` with its `summary`. A reviewer writes this turn's answer, and no model runs. */
  | { kind: 'handover'; agent?: string; summary?: string; unasked?: true };

/**
 * A bot's post that may be its reply to what Agate wrote in the chat, or even at the desk. Its turn writes nothing there,
 * which ends a loop.
 */
export type Echo = 'of_chat' | 'of_desk';

/** What a sub-agent inherits. */
export interface Parent extends Folders {
  sessionId: string;
  /** Missing for a sub-agent that was started in format 1. */
  turnId?: string;
  /** The only tools that it may be given. */
  tools: string[];
  /** Its share of what was left of the parent's budget. */
  budget: { usd: number; tokens: number };
  personalTo?: string;
  /** Its authority comes from its asker's binding, and ends with that. */
  needsBinding?: true;
}

export function modeOf(trigger: Trigger): Mode {
  switch (trigger.kind) {
    case 'chat':
    case 'handover':
    case 'webhook':
      return 'DAEMON';
    case 'schedule':
      return 'SCHEDULER';
    case 'mcp':
      return 'HEADLESS';
    case 'terminal':
    case 'delegation':
      return trigger.mode;
  }
}

export const isUnasked = (trigger: Trigger): boolean => 'unasked' in trigger && trigger.unasked === true;

export const echoOf = (trigger: Trigger): Echo | undefined => (trigger.kind === 'chat' ? trigger.echo : undefined);

/** Whether a bot or a webhook sent this itself. A task that its turn hands on or schedules is no alert. */
export const isAlert = ({ asker, trigger }: { asker: Asker; trigger: Trigger }): boolean =>
  (trigger.kind === 'chat' || trigger.kind === 'webhook') && sendsAlerts(principalOf(asker));

/** Whether the asker's later messages wait while this turn is held. They do only behind an answer that a person asked for. */
export const holdsUpAsker = ({ asker, trigger }: { asker: Asker; trigger: Trigger }): boolean =>
  trigger.kind !== 'handover' && !isUnasked(trigger) && !sendsAlerts(principalOf(asker));

export const parentOf = (trigger: Trigger): Parent | undefined =>
  trigger.kind === 'delegation' ? trigger.parent : undefined;

/** Where a turn's answer and notices go. A sub-agent speaks only to its parent. */
export const destinationOf = ({ asker, trigger }: { asker: Asker; trigger: Trigger }): Place =>
  trigger.kind === 'delegation' ? { platform: 'local', chat: trigger.parent.sessionId } : asker.address;
