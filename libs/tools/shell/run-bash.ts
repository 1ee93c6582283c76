import { z } from 'zod';
import { wholeWorkspace } from '../files/workspace.js';
import { defineTool, failed, said, type Tool, ToolFailure } from '../tool.js';
import { RUN_BASH } from './manifests.js';
import type { Reach } from './mounts.js';
import { type Finished, runSandboxed } from './sandbox.js';

const TIMEOUT_SECONDS = 120;
/** Linux takes no argument of over 128 KiB. */
const COMMAND_BYTES = 100_000;
const LAST_WORDS_CHARACTERS = 4000;

const KILLED: Record<Exclude<Finished['end'], number>, string> = {
  aborted: `The command was killed, by a stop or a time limit (${TIMEOUT_SECONDS} s at most). Use shorter steps.`,
  too_much_output: 'The command was killed for printing over 1 MiB. Send its output to a file.',
  killed: 'The command was killed by a signal. It may have run out of memory.',
};

export const runBashTool = (bwrap: string, reach: Reach): Tool =>
  defineTool({
    ...RUN_BASH,
    description: `Run bash in the workspace, for up to ${TIMEOUT_SECONDS} s${reach.network ? '' : ', with no network'}. Only workspace files outlast the call.`,
    timeoutMs: TIMEOUT_SECONDS * 1000,
    input: z.strictObject({
      command: z
        .string()
        .refine((command) => !command.includes('\0'), 'A command cannot hold NUL.')
        .refine((command) => Buffer.byteLength(command) <= COMMAND_BYTES, 'Over 100,000 bytes. Put it in a file.'),
    }),
    lock: wholeWorkspace,
    async run({ command }, { workspace, uploads, redact }, signal) {
      const { output, end } = await runSandboxed({ ...reach, bwrap, workspace, uploads, command }, signal);
      if (end === 0) return said(output.trim() === '' ? '[No output.]' : output);
      // The code comes first, where shortening a long result keeps it.
      if (typeof end === 'number') return failed(`[Exit code ${end}]\n${output}`);
      const lastWords = redact(output).slice(-LAST_WORDS_CHARACTERS).toWellFormed();
      throw new ToolFailure(`${KILLED[end]} What it had changed stays changed. Its last output:\n${lastWords}`);
    },
  });
