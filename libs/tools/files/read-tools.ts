import { basename } from 'node:path';
import { z } from 'zod';
import { matchesPattern } from '../../core/text.js';
import { defineTool, said, type Tool } from '../tool.js';
import { present, rangeArguments } from './content.js';
import { LIST_FILES, READ_FILE } from './manifests.js';
import { pathArgument } from './paths.js';
import type { Reserved } from './reserved.js';
import { walk } from './walk.js';
import { openWorkspace, withBytes } from './workspace.js';

const MAX_LISTED = 500;

export const readFileTool = (reserved: Reserved, fileMegabytes: number): Tool =>
  defineTool({
    ...READ_FILE,
    description: 'Read a workspace file: text, PDF, Office or image. from and to are its lines, pages, slides or rows.',
    input: z.strictObject({ path: pathArgument, ...rangeArguments, encoding: z.string().optional() }),
    async run({ path, encoding, ...range }, context, signal) {
      return withBytes(await openWorkspace(context, reserved), path, { fileMegabytes, signal }, (data) =>
        present(data, { name: path, encoding, range }, signal),
      );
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
