import type { ToolPolicy } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import { matchesPattern } from '../core/text.js';
import type { Tool } from './tool.js';

export interface Ruling {
  verdict: 'allow' | 'ask' | 'deny';
  /** What decided it, in the operator's terms. */
  rule: string;
}

/** No pattern grants these. */
export const NAMED_IN_FULL: readonly string[] = ['run_bash', 'delegate_task', 'computer'];

const REMOVED: Record<Mode, readonly string[]> = {
  DAEMON: [],
  SCHEDULER: ['computer'],
  IPC: [],
  REPL: [],
  HEADLESS: NAMED_IN_FULL,
};

type Subject = Pick<Tool, 'name' | 'fullName' | 'readsOwnData'>;

function byPolicy({ name, fullName = name, readsOwnData }: Subject, policy: ToolPolicy): Ruling | undefined {
  const granted = !NAMED_IN_FULL.includes(name) || policy.allow.includes(name) || policy.ask.includes(name);
  for (const verdict of granted ? (['deny', 'ask', 'allow'] as const) : (['deny'] as const)) {
    const pattern = policy[verdict].find((each) => matchesPattern(each, name) || matchesPattern(each, fullName));
    if (pattern !== undefined) return { verdict, rule: `${verdict}: ${pattern}` };
  }
  return readsOwnData ? { verdict: 'allow', rule: 'reading its own data needs no rule' } : undefined;
}

/** `deny` beats `ask`, and `ask` beats `allow`. What no rule names is denied, or put to the person at a terminal. */
export function ruleOn(tool: Subject, policy: ToolPolicy, mode: Mode): Ruling {
  if (REMOVED[mode].includes(tool.name)) return { verdict: 'deny', rule: `removed in ${mode} mode` };
  const ruling = byPolicy(tool, policy);
  if (ruling?.verdict === 'ask' && mode === 'HEADLESS') {
    return { verdict: 'deny', rule: `${ruling.rule}, and nobody can be asked in HEADLESS mode` };
  }
  return ruling ?? { verdict: mode === 'IPC' || mode === 'REPL' ? 'ask' : 'deny', rule: 'no rule allows it' };
}
