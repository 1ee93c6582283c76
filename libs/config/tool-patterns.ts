import type { z } from 'zod';
import { matchesPattern } from '../core/text.js';
import type { ToolManifest } from '../core/tool-manifest.js';
import { refuse, text } from './fields.js';
import { suggest } from './problems.js';

export const patternText = text('a tool name, in which * stands for any characters').regex(
  /^[\w./*-]{0,128}$/,
  'Not a tool pattern. Write one name of up to 128 letters, digits and _ - . /, with * as the only wildcard.',
);

const namesOf = (tools: readonly ToolManifest[]): string[] => tools.map(({ name }) => name);

function couldMatchServer(pattern: string, server: string): boolean {
  const prefix = `${server}__`;
  const [start = '', ...afterStars] = pattern.split('*');
  return afterStars.length === 0
    ? start.startsWith(prefix) && start !== prefix
    : start.startsWith(prefix) || prefix.startsWith(start);
}

function flawOf(
  pattern: string,
  grants: boolean,
  tools: readonly ToolManifest[],
  servers: readonly string[],
): string | undefined {
  if (servers.some((server) => couldMatchServer(pattern, server))) return undefined;
  const matches = tools.filter(({ name }) => matchesPattern(pattern, name));
  if (matches.length === 0) {
    const remedy = pattern.includes('__')
      ? 'Write SERVER__TOOL, with a server that is under mcp.'
      : suggest(pattern, [...namesOf(tools), ...servers.map((server) => `${server}__*`)]);
    return `No tool can match this. ${remedy}`;
  }
  const grantsNothing = grants && pattern.includes('*') && matches.every(({ namedInFull }) => namedInFull);
  return grantsNothing ? `A wildcard never grants ${namesOf(matches).join(' or ')}. Name it in full.` : undefined;
}

/** An entry of `allow` or `ask`, which grant, or of `deny`. It must be able to match, so that no slip passes unseen. */
export const toolPattern = (
  tools: readonly ToolManifest[],
  servers: readonly string[],
  { grants }: { grants: boolean },
): z.ZodType<string> =>
  patternText.transform((pattern, context) => {
    const flaw = flawOf(pattern, grants, tools, servers);
    return flaw === undefined ? pattern : refuse(context, flaw);
  });
