import type { ToolPolicy } from '../config/config.js';
import type { Mode } from '../core/authority.js';
import { matchesPattern } from '../core/text.js';
import type { ToolManifest } from '../core/tool-manifest.js';

export interface Ruling {
  verdict: 'allow' | 'ask' | 'deny';
  /** What decided it, in the operator's terms. */
  rule: string;
}

function byPolicy({ name, fullName = name, namedInFull }: ToolManifest, policy: ToolPolicy): Ruling | undefined {
  const mayBeGranted = !namedInFull || policy.allow.includes(name) || policy.ask.includes(name);
  for (const verdict of mayBeGranted ? (['deny', 'ask', 'allow'] as const) : (['deny'] as const)) {
    const pattern = policy[verdict].find((each) => matchesPattern(each, name) || matchesPattern(each, fullName));
    if (pattern !== undefined) return { verdict, rule: `${verdict}: ${pattern}` };
  }
  return undefined;
}

/** What no rule names is denied, or put to the person at a terminal, unless it only reads the agent's own data. */
function byDefault({ readsOwnData, comesWith }: ToolManifest, policy: ToolPolicy, mode: Mode): Ruling {
  if (readsOwnData || (comesWith && mayUse(comesWith, policy, mode)))
    return { verdict: 'allow', rule: 'reading its own data needs no rule' };
  return { verdict: mode === 'IPC' || mode === 'REPL' ? 'ask' : 'deny', rule: 'no rule allows it' };
}

/** Decides whether an agent may use a tool. `deny` beats `ask`, and `ask` beats `allow`. */
export function ruleOn(manifest: ToolManifest, policy: ToolPolicy, mode: Mode): Ruling {
  if (!manifest.modes.includes(mode)) return { verdict: 'deny', rule: `removed in ${mode} mode` };
  const ruling = byPolicy(manifest, policy) ?? byDefault(manifest, policy, mode);
  if (ruling.verdict === 'ask' && mode === 'HEADLESS') {
    return { verdict: 'deny', rule: `${ruling.rule}, and nobody can be asked in HEADLESS mode` };
  }
  return ruling;
}

/** Whether the agent is offered the tool, with or without a person's approval of each call. */
export const mayUse = (manifest: ToolManifest, policy: ToolPolicy, mode: Mode): boolean =>
  ruleOn(manifest, policy, mode).verdict !== 'deny';
