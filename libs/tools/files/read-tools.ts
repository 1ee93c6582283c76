import { basename } from 'node:path';
import { z } from 'zod';
import { clip, matchesPattern } from '../../core/text.js';
import { defineTool, said, type Tool } from '../tool.js';
import { isText, linesOf, present, rangeArguments } from './content.js';
import { LIST_FILES, READ_FILE, SEARCH_FILES } from './manifests.js';
import { pathArgument } from './paths.js';
import type { Reserved } from './reserved.js';
import { walk } from './walk.js';
import { openWorkspace, readBytes } from './workspace.js';

const MAX_LISTED = 500;
const MAX_MATCHES = 100;
const EXCERPT_CHARACTERS = 200;

export const readFileTool = (reserved: Reserved): Tool =>
  defineTool({
    ...READ_FILE,
    description: 'Read a workspace file: text, PDF or image. from and to are lines, or PDF pages.',
    input: z.strictObject({ path: pathArgument, ...rangeArguments }),
    async run({ path, ...range }, context, signal) {
      return present(await readBytes(await openWorkspace(context, reserved), path), range, signal);
    },
  });

export const listFilesTool = (reserved: Reserved): Tool =>
  defineTool({
    ...LIST_FILES,
    description: 'List workspace files, in subfolders too. name filters, as in *.csv.',
    input: z.strictObject({
      path: pathArgument.optional(),
      name: z
        .string()
        .refine((name) => !name.includes('/'), 'Give a file name such as *.csv here, and its folder as path.')
        .optional(),
    }),
    async run({ path = '.', name }, context, signal) {
      const listed: string[] = [];
      for await (const entry of walk(await openWorkspace(context, reserved), path, signal)) {
        if (name && !matchesPattern(name.toLowerCase(), basename(entry.path).toLowerCase())) continue;
        if (listed.length === MAX_LISTED) return said(`${listed.join('\n')}\n[There are more. Narrow path or name.]`);
        listed.push(entry.kind === 'folder' ? `${entry.path}/` : entry.path);
      }
      return said(listed.join('\n') || 'No files.');
    },
  });

function excerpt(line: string, at: number): string {
  const start = line.length > EXCERPT_CHARACTERS ? Math.max(0, at - EXCERPT_CHARACTERS / 4) : 0;
  return (start > 0 ? '…' : '') + clip(line.slice(start), EXCERPT_CHARACTERS).toWellFormed();
}

/** It takes no regular expression, since one can run for hours on a short line. */
export const searchFilesTool = (reserved: Reserved): Tool =>
  defineTool({
    ...SEARCH_FILES,
    description: 'Find lines in workspace text files that hold this literal text, in any case.',
    input: z.strictObject({
      text: z.string().regex(/^.+$/, 'Give one line of text.').max(500),
      path: pathArgument.optional(),
    }),
    async run({ text, path = '.' }, context, signal) {
      const workspace = await openWorkspace(context, reserved);
      const wanted = text.normalize().toLowerCase();
      const find = (line: string): number => line.normalize().toLowerCase().indexOf(wanted);
      const matches: string[] = [];
      let skipped = 0;
      for await (const entry of walk(workspace, path, signal)) {
        if (entry.kind !== 'file') continue;
        const data = await readBytes(workspace, entry.path).catch(() => undefined);
        if (!data || !isText(data)) {
          skipped++;
          continue;
        }
        for (const [index, written] of linesOf(data).entries()) {
          if (find(written) < 0) continue;
          // A secret can neither be searched for, nor be cut in two by the excerpt.
          const line = context.redact(written);
          const at = find(line);
          if (at < 0) continue;
          if (matches.length === MAX_MATCHES)
            return said(`${matches.join('\n')}\n[There are more. Narrow text or path.]`);
          matches.push(`${entry.path}:${index + 1}: ${excerpt(line, at)}`);
        }
      }
      const note = skipped > 0 ? `\n[Files not searched, being too large or not UTF-8 text: ${skipped}]` : '';
      return said(`${matches.join('\n') || 'No matches.'}${note}`);
    },
  });
