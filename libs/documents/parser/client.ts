import { type ChildProcess, fork } from 'node:child_process';
import pLimit from 'p-limit';
import { childModule } from '../../core/package.js';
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

function start(): ChildProcess {
  const { path, execArgv } = childModule('libs/documents/parser/main');
  return fork(path, {
    execArgv: [`--max-old-space-size=${PARSER_HEAP_MIB}`, ...execArgv],
    env: {},
    stdio: 'ignore',
    serialization: 'advanced',
  });
}

/** The process starts with the first request, and again after a file has ended it. */
export function openParser(signal: AbortSignal): Parser {
  let child: ChildProcess | undefined;

  function close(): void {
    child?.kill('SIGKILL');
    child = undefined;
  }

  async function ask(request: Request): Promise<Reply> {
    signal.throwIfAborted();
    if (!child?.connected) child = start().on('error', () => {});
    const parser = child;
    let settle: (reply: Reply) => void = () => {};
    const replied = new Promise<Reply>((resolve) => {
      settle = resolve;
    });
    const giveUp = (problem: string): void => {
      close();
      settle({ problem });
    };
    const onEnd = (): void => giveUp(ENDED);
    const timer = setTimeout(giveUp, PARSE_SECONDS * 1000, TOO_SLOW);
    signal.addEventListener('abort', onEnd);
    parser.on('message', settle).on('error', onEnd).on('close', onEnd);
    try {
      // A process that could not be started has no channel, and reports an error.
      if (parser.connected) parser.send(request);
      const reply = await replied;
      signal.throwIfAborted();
      return reply;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onEnd);
      parser.off('message', settle).off('error', onEnd).off('close', onEnd);
    }
  }

  return { ask: (request) => fewAtOnce(ask, request), close };
}
