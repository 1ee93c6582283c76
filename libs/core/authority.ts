/** What a tool can do, from least to most. */
export const EFFECTS = ['read', 'mutate', 'execute', 'communicate', 'admin'] as const;
export type Effect = (typeof EFFECTS)[number];

/** What a tool can see, from least to most sensitive. */
export const DATA_CLASSES = ['public', 'personal'] as const;
export type DataClass = (typeof DATA_CLASSES)[number];

/** How a turn came in. It sets who approves, the time budget, and the tools that are removed. */
export const MODES = ['DAEMON', 'SCHEDULER', 'IPC', 'REPL', 'HEADLESS'] as const;
export type Mode = (typeof MODES)[number];
