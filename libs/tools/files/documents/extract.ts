import { fork } from 'node:child_process';
import pLimit from 'p-limit';
import { z } from 'zod';
import { childModule } from '../../../core/package.js';
import { ToolFailure } from '../../tool.js';

export type Document =
  { kind: 'pdf'; data: Uint8Array; from?: number; to?: number } | { kind: 'html'; html: string; url: string };

const reply = z.union([z.object({ text: z.string() }), z.object({ problem: z.string() })]);
export type Reply = z.infer<typeof reply>;

const HEAP_MIB = 512;
const fewAtOnce = pLimit(4);

function parse(document: Document, signal: AbortSignal): Promise<Reply> {
  signal.throwIfAborted();
  const { path, execArgv } = childModule('libs/tools/files/documents/parser');
  const parser = fork(path, {
    execArgv: [`--max-old-space-size=${HEAP_MIB}`, ...execArgv],
    env: {},
    stdio: 'ignore',
    serialization: 'advanced',
    signal,
    killSignal: 'SIGKILL',
  });
  return new Promise((resolve) => {
    const giveUp = (): void => resolve({ problem: 'The document takes too much time or memory to read. Use another.' });
    parser.on('error', giveUp).on('close', giveUp);
    parser.on('message', (message) => {
      resolve(reply.parse(message));
      parser.kill('SIGKILL');
    });
    parser.send(document);
  });
}

/**
 * The text of a PDF or a web page. A parser can hold a thread for seconds, which would cost the worker its leases, so
 * each runs in a process of its own, which has no keys and can be killed.
 */
export async function extractText(document: Document, signal: AbortSignal): Promise<string> {
  const parsed = await fewAtOnce(parse, document, signal);
  if ('problem' in parsed) throw new ToolFailure(parsed.problem);
  return parsed.text;
}
