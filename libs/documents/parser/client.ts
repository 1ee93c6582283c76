import pLimit from 'p-limit';
import { openSubprocess } from '../../core/subprocess.js';
import { PARSE_SECONDS, PARSER_HEAP_MIB, PARSER_MEMORY_MIB, PARSERS_AT_ONCE } from '../limits.js';
import type { Reply, Request } from './protocol.js';

const TOO_SLOW = `The file takes more than the limit of ${PARSE_SECONDS} seconds to read. Use a smaller part of it.`;
const ENDED = `The file broke its parser, or takes more than the limit of ${PARSER_MEMORY_MIB} MiB of memory to read.`;

const fewAtOnce = pLimit(PARSERS_AT_ONCE);

/**
 * Parses files in a process of its own, which has no keys and can be killed. On the main thread, a parser that ran
 * for seconds would cost a worker its leases.
 */
export interface Parser {
  /** Takes one request at a time. Rejects with the signal's reason if that aborts. */
  ask(request: Request): Promise<Reply>;
  close(): void;
}

/** The process starts with the first request, and again after a file has ended it. */
export function openParser(signal: AbortSignal): Parser {
  const child = openSubprocess<Request, Reply>('libs/documents/parser/main', PARSER_HEAP_MIB);

  async function ask(request: Request): Promise<Reply> {
    const answered = await child.ask(request, { timeoutMs: PARSE_SECONDS * 1000, signal });
    return 'reply' in answered ? answered.reply : { problem: answered.failure === 'ended' ? ENDED : TOO_SLOW };
  }

  return { ask: (request) => fewAtOnce(ask, request), close: child.close };
}
