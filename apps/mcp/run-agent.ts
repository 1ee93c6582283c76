import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { describeStatus } from '../../libs/admission/commands.js';
import { followTurn, refusalOf } from '../../libs/admission/local/follow.js';
import type { Line } from '../../libs/admission/local/line.js';
import type { StoredFile } from '../../libs/core/content.js';
import { messageOf } from '../../libs/core/errors.js';
import { withSourceList } from '../../libs/core/passage.js';
import type { Redact } from '../../libs/core/secrets.js';

/** A host may give up on a call that it hears nothing of. */
const HEARTBEAT_MS = 10_000;

export interface Agent {
  name?: string;
  connect(): Promise<Line>;
  redact: Redact;
}

interface Caller {
  signal: AbortSignal;
  report(message: string): void;
}

type Content = CallToolResult['content'];

const failure = (text: string): CallToolResult => ({ isError: true, content: [{ type: 'text', text }] });

async function attach(line: Line, { id, name }: StoredFile): Promise<Content> {
  const data = await line.file(id);
  const uri = `agate://files/${id}/${encodeURIComponent(name)}`;
  return data ? [{ type: 'resource', resource: { uri, blob: Buffer.from(data).toString('base64') } }] : [];
}

async function converse(line: Line, prompt: string, { signal, report }: Caller): Promise<CallToolResult> {
  signal.throwIfAborted();
  await line.send(prompt);
  const stop = (): void => void line.command('stop').catch(() => {}); // `followTurn` meets the same failure.
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);

  let last = { message: '', at: 0 };
  const { outcome } = await followTurn(line, {
    status(status) {
      const message = describeStatus(status);
      if (message === last.message && performance.now() - last.at < HEARTBEAT_MS) return;
      last = { message, at: performance.now() };
      report(message);
    },
  }).finally(() => signal.removeEventListener('abort', stop));

  if (outcome.kind !== 'answered') return failure(refusalOf(outcome));
  const files = await Promise.all(outcome.files.map((file) => attach(line, file)));
  return { content: [{ type: 'text', text: withSourceList(outcome) }, ...files.flat()] };
}

/** One `HEADLESS` session of one turn. It never rejects: a failure is an error result. */
export async function runAgent(
  { name, connect, redact }: Agent,
  prompt: string,
  caller: Caller,
): Promise<CallToolResult> {
  try {
    const line = await connect();
    try {
      await line.open({ entry: 'mcp', agent: name });
      return await converse(line, prompt, caller);
    } finally {
      await line.close();
    }
  } catch (error) {
    return failure(redact(messageOf(error)));
  }
}
