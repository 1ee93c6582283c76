/** What a tool can do, from least to most. */
export const EFFECTS = ['read', 'mutate', 'execute', 'communicate', 'admin'] as const;
export type Effect = (typeof EFFECTS)[number];

/** What a tool can see, from least to most sensitive. */
export const DATA_CLASSES = ['public', 'personal'] as const;
export type DataClass = (typeof DATA_CLASSES)[number];

/** How a turn came in. It sets who approves, the time budget, and the tools that are removed. */
export const MODES = ['DAEMON', 'SCHEDULER', 'IPC', 'REPL', 'HEADLESS'] as const;
export type Mode = (typeof MODES)[number];

/** How a message came in, when it did not come from a messenger. */
export interface Entry {
  mode: Mode;
  /** Set where the operator chose the agent. Otherwise the asker's binding decides, when the turn runs. */
  agent?: string;
  /** Only a person at a terminal can ask for this, and only for one run. */
  skipVerify?: true;
  /** Fixed text that goes ahead of the answer, as when a schedule runs late. */
  preface?: string;
  parent?: Parent;
}

/** What a sub-agent inherits. */
export interface Parent {
  sessionId: string;
  /** The only tools that it may be given. */
  tools: string[];
  workspace: string;
  /** Its share of what was left of the parent's budget. */
  budget: { usd: number; tokens: number };
  personalTo?: string;
}
