import type { Mode } from './authority.js';
import type { Parent, Trigger } from './trigger.js';
import { modeOf } from './trigger.js';

/** A trigger as format 1 stored it, and as `agate data export` still prints it. A chat message had none. */
export interface Entry {
  mode: Mode;
  agent?: string;
  skipVerify?: true;
  preface?: string;
  parent?: Parent;
}

export function triggerFromEntry(entry: Entry = { mode: 'DAEMON' }): Trigger {
  const { mode, agent = 'default', skipVerify, preface = '', parent } = entry;
  if (parent) return { kind: 'delegation', agent, mode, parent };
  switch (mode) {
    case 'DAEMON':
      return { kind: 'chat', agent: entry.agent };
    case 'SCHEDULER':
      return { kind: 'schedule', agent: entry.agent, preface };
    case 'HEADLESS':
      return { kind: 'mcp', agent };
    case 'IPC':
    case 'REPL':
      return { kind: 'terminal', agent, mode, skipVerify };
  }
}

export function entryFromTrigger(trigger: Trigger): Entry | undefined {
  const { kind, ...fields } = trigger;
  return kind === 'chat' && trigger.agent === undefined ? undefined : { mode: modeOf(trigger), ...fields };
}
