import { z } from 'zod';
import type { Redact } from '../../core/secrets.js';
import { clip, normalized } from '../../core/text.js';
import { PARSE_SECONDS } from '../../documents/limits.js';
import { withReader } from '../../documents/read.js';
import { type Section, UnreadableDocument } from '../../documents/reading.js';
import { linesInBatches } from '../../documents/text.js';
import { defineTool, said, type Tool, ToolFailure } from '../tool.js';
import { SEARCH_FILES } from './manifests.js';
import { pathArgument } from './paths.js';
import type { Reserved } from './reserved.js';
import { walk } from './walk.js';
import { openWorkspace, withBytes } from './workspace.js';

const MAX_MATCHES = 100;
const EXCERPT_CHARACTERS = 200;
/** No further file is opened after this, so that a slow search still gives what it has found. */
const SEARCH_SECONDS = 30;

function excerpt(line: string, at: number): string {
  const start = line.length > EXCERPT_CHARACTERS ? Math.max(0, at - EXCERPT_CHARACTERS / 4) : 0;
  return (start > 0 ? '…' : '') + clip(line.slice(start), EXCERPT_CHARACTERS).toWellFormed();
}

/** Gives the place and an excerpt of each line that holds the text. */
async function* matchesIn(sections: readonly Section[], text: string, redact: Redact): AsyncGenerator<string> {
  const wanted = normalized(text).toLowerCase();
  const find = (line: string): number => normalized(line).toLowerCase().indexOf(wanted);
  for (const section of sections) {
    let count = 0;
    for await (const lines of linesInBatches(section.text)) {
      const first = count + 1;
      count += lines.length;
      if (lines.length > 1 && find(lines.join('\n')) < 0) continue;
      for (const [index, written] of lines.entries()) {
        if (find(written) < 0) continue;
        // A secret can neither be searched for, nor be cut in two by the excerpt.
        const line = redact(written);
        const at = find(line);
        if (at >= 0) yield `${section.place ?? first + index}: ${excerpt(line, at)}`;
      }
    }
  }
}

/** It takes no regular expression, since one can run for hours on a short line. */
export const searchFilesTool = (reserved: Reserved, fileMegabytes: number): Tool =>
  defineTool({
    ...SEARCH_FILES,
    description: 'Find lines in workspace files and documents that hold this literal text, in any case.',
    timeoutMs: (SEARCH_SECONDS + PARSE_SECONDS + 5) * 1000,
    input: z.strictObject({
      text: z.string().regex(/^.+$/, 'Give one line of text.').max(500),
      path: pathArgument.optional(),
    }),
    run: ({ text, path = '.' }, context, signal) =>
      withReader(signal, async (reader) => {
        const workspace = await openWorkspace(context, reserved);
        const endsAt = performance.now() + SEARCH_SECONDS * 1000;
        const matches: string[] = [];
        const result = (...notes: string[]) =>
          said([matches.slice(0, MAX_MATCHES).join('\n') || 'No matches.', ...notes].join('\n'));
        let skipped = 0;
        for await (const { path: name, kind } of walk(workspace, path, signal)) {
          if (kind !== 'file') continue;
          if (performance.now() > endsAt) return result(`[Time ran out before ${name}. Narrow path.]`);
          await withBytes(workspace, name, { fileMegabytes, signal }, async (data) => {
            const sections = await reader.sections(data, { name });
            if (!sections.some((section) => section.text !== '' || section.place === undefined)) skipped++;
            for await (const match of matchesIn(sections, text, context.redact)) {
              if (matches.push(`${name}:${match}`) > MAX_MATCHES) return;
            }
          }).catch((error: unknown) => {
            if (!(error instanceof ToolFailure || error instanceof UnreadableDocument)) throw error;
            skipped++;
          });
          if (matches.length > MAX_MATCHES) return result('[There are more. Narrow text or path.]');
        }
        return skipped > 0 ? result(`[Files not searched, being too large or without text: ${skipped}]`) : result();
      }),
  });
