import { basename, relative, resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { z } from 'zod';
import { REDACTED, type Redact } from '../../core/secrets.js';
import { mapYielding, piecesOf } from '../../core/yielding.js';
import { isUtf8Text } from '../../documents/text.js';
import { defineTool, said, type Tool, ToolFailure } from '../tool.js';
import { replaceOnce } from './edit.js';
import { EDIT_FILE, SEND_FILE, WRITE_FILE } from './manifests.js';
import { pathArgument } from './paths.js';
import type { Reserved } from './reserved.js';
import { openWorkspace, readBytes, wholeWorkspace, withBytes, writeBytes } from './workspace.js';

/** What Discord takes from a bot, which is the least of the three messengers. */
const SEND_BYTES = 10 * 1024 * 1024;

async function holdsSecret(data: Buffer, redact: Redact): Promise<boolean> {
  const decoder = new StringDecoder();
  // Without its NULs, a secret in UTF-16 reads as it does in any other encoding.
  const text = (await mapYielding(piecesOf(data), (piece) => decoder.write(piece).replaceAll('\0', ''))).join('');
  return redact(text) !== text;
}

export const writeFileTool = (reserved: Reserved, fileMegabytes: number): Tool =>
  defineTool({
    ...WRITE_FILE,
    description: 'Create or replace a text file in the workspace.',
    input: z.strictObject({ path: pathArgument, content: z.string() }),
    lock: wholeWorkspace,
    async run({ path, content }, context) {
      const workspace = await openWorkspace(context, reserved);
      const old =
        content.includes(REDACTED) && (await readBytes(workspace, path, fileMegabytes).catch(() => undefined));
      if (old && (await holdsSecret(old, context.redact))) {
        throw new ToolFailure(`The file holds a secret that you see as ${REDACTED}. Use edit_file, which keeps it.`);
      }
      const data = Buffer.from(content);
      await writeBytes(workspace, path, data, fileMegabytes);
      return said(`Wrote ${data.length} bytes to ${JSON.stringify(path)}.`);
    },
  });

export const editFileTool = (reserved: Reserved, fileMegabytes: number): Tool =>
  defineTool({
    ...EDIT_FILE,
    description: 'In a workspace file, replace old, which must occur exactly once, with new.',
    input: z.strictObject({ path: pathArgument, old: z.string().min(1), new: z.string() }),
    lock: wholeWorkspace,
    async run({ path, old, new: replacement }, context, signal) {
      const workspace = await openWorkspace(context, reserved);
      return withBytes(workspace, path, { fileMegabytes, signal }, async (data) => {
        // Any other encoding is a guess, and text that was written in a wrong one would corrupt the file.
        if (!isUtf8Text(data))
          throw new ToolFailure('Only UTF-8 text can be edited. Convert the file, or write a new one.');
        await writeBytes(workspace, path, await replaceOnce(data, old, replacement), fileMegabytes);
        return said(`Edited ${JSON.stringify(path)}.`);
      });
    },
  });

/** Repeatable, because it only stores a copy: the file leaves with the answer, once that has passed. */
export const sendFileTool = (reserved: Reserved, fileMegabytes: number): Tool =>
  defineTool({
    ...SEND_FILE,
    description: 'Attach a workspace file to your answer.',
    repeatable: true,
    input: z.strictObject({ path: pathArgument }),
    lock: wholeWorkspace,
    async run({ path }, context, signal) {
      return withBytes(await openWorkspace(context, reserved), path, { fileMegabytes, signal }, async (data) => {
        if (data.length === 0) throw new ToolFailure('The file is empty, and messengers refuse that. Write it first.');
        if (data.length > SEND_BYTES)
          throw new ToolFailure('The file is over the limit of 10 MiB. Compress or split it.');
        if (await holdsSecret(data, context.redact))
          throw new ToolFailure('The file holds a secret. Send a copy without it.');
        const source = relative(context.workspace, resolve(context.workspace, path));
        const file = { ...(await context.saveFile(basename(path), data)), source };
        return {
          ...said(`${JSON.stringify(file.name)} (${file.bytes} bytes) will go with your answer.`),
          files: [file],
        };
      });
    },
  });
