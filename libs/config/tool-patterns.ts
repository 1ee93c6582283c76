import type { z } from 'zod';
import { matchesPattern } from '../core/text.js';
import { refuse, text } from './fields.js';
import { suggest } from './problems.js';

/** The names that a policy may use besides MCP tools, so that a slip in `deny` cannot pass unseen. */
export const BUILT_IN_TOOLS = [
  'read_file',
  'list_files',
  'search_files',
  'write_file',
  'edit_file',
  'send_file',
  'read_skill',
  'send_message',
  'save_memory',
  'forget_memory',
  'search_memory',
  'search_history',
  'create_schedule',
  'list_schedules',
  'cancel_schedule',
  'web_fetch',
  'web_search',
  'run_bash',
  'delegate_task',
  'computer',
];

const NAMED_IN_FULL = ['run_bash', 'delegate_task', 'computer'];

export const patternText = text('a tool name, in which * stands for any characters').regex(
  /^[\w./*-]{0,128}$/,
  'Not a tool pattern. Write one name of up to 128 letters, digits and _ - . /, with * as the only wildcard.',
);

function couldMatchServer(pattern: string, server: string): boolean {
  const prefix = `${server}__`;
  const [start = '', ...afterStars] = pattern.split('*');
  return afterStars.length === 0
    ? start.startsWith(prefix) && start !== prefix
    : start.startsWith(prefix) || prefix.startsWith(start);
}

function flawOf(pattern: string, grants: boolean, servers: readonly string[]): string | undefined {
  if (servers.some((server) => couldMatchServer(pattern, server))) return undefined;
  const matches = BUILT_IN_TOOLS.filter((name) => matchesPattern(pattern, name));
  if (matches.length === 0) {
    const remedy = pattern.includes('__')
      ? 'Write SERVER__TOOL, with a server that is under mcp.'
      : suggest(pattern, [...BUILT_IN_TOOLS, ...servers.map((server) => `${server}__*`)]);
    return `No tool can match this. ${remedy}`;
  }
  const grantsNothing = grants && pattern.includes('*') && matches.every((name) => NAMED_IN_FULL.includes(name));
  return grantsNothing ? `A wildcard never grants ${matches.join(' or ')}. Name it in full.` : undefined;
}

/** An entry of `allow` or `ask`, which grant, or of `deny`. */
export const toolPattern = (servers: readonly string[], { grants }: { grants: boolean }): z.ZodType<string> =>
  patternText.transform((pattern, context) => {
    const flaw = flawOf(pattern, grants, servers);
    return flaw === undefined ? pattern : refuse(context, flaw);
  });
