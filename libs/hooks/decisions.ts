import { z } from 'zod';
import type { DecidingHook, Decisions, ObservingHook } from './events.js';

const action = <Name extends string, Shape extends z.ZodRawShape>(name: Name, shape: Shape) =>
  z.strictObject({ action: z.literal(name), ...shape });

const text = z.string().trim().min(1);
const reason = z.string().optional();
const texts = z.array(text).optional();

/** Strict, so that a misspelt key fails closed instead of being read as consent. */
export const DECISIONS: { [Name in DecidingHook]: z.ZodType<Decisions[Name]> } = {
  UserPromptSubmit: z.discriminatedUnion('action', [
    action('continue', { reason }),
    action('rewrite', { text: z.string(), reason }),
    action('block', { reason }),
  ]),
  PreToolUse: z.discriminatedUnion('action', [
    action('continue', { reason }),
    action('rewrite', { tool: text.optional(), args: z.record(z.string(), z.json()), reason }),
    action('block', { reason }),
    action('request_permission', { reason }),
  ]),
  PostToolUse: z.discriminatedUnion('action', [
    action('continue', { reason }),
    action('add_context', { text, reason }),
    action('withhold', { reason }),
  ]),
  PreVerify: z.discriminatedUnion('action', [
    action('continue', { reason }),
    action('strengthen', { requirements: texts, misses: texts, reason }),
  ]),
  PostVerify: z.discriminatedUnion('action', [
    action('accept', { reason }),
    action('revise', { reason: text }),
    action('escalate', { reason }),
  ]),
  Stop: z.discriminatedUnion('action', [action('finalize', { reason }), action('continue', { reason: text })]),
};

const OBSERVERS: ObservingHook[] = [
  'SessionStart',
  'SessionEnd',
  'PreCompact',
  'PostCompact',
  'SubagentStart',
  'SubagentStop',
];

export const HOOK_NAMES: readonly string[] = [...Object.keys(DECISIONS), ...OBSERVERS];
