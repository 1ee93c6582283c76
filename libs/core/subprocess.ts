import { type ChildProcess, fork } from 'node:child_process';
import { childModule } from './package.js';

export type Answered<Reply> = { reply: Reply } | { failure: 'ended' | 'too_slow' };

/** One of Agate's modules, run as a process that has no keys and can be killed. It replies once to each request. */
export interface Subprocess<Request, Reply> {
  /** Takes one request at a time. If the signal aborts, the process is ended and this rejects with the reason. */
  ask(request: Request, limits: { timeoutMs: number; signal?: AbortSignal }): Promise<Answered<Reply>>;
  close(): void;
}

function start(module: string, heapMiB: number): ChildProcess {
  const { path, execArgv } = childModule(module);
  const child = fork(path, {
    execArgv: [`--max-old-space-size=${heapMiB}`, ...execArgv],
    env: {},
    stdio: 'ignore',
    serialization: 'advanced',
  });
  // An idle one does not keep its parent alive. During a request, the timer does.
  child.unref();
  child.channel?.unref();
  return child.on('error', () => {});
}

/** The process starts with the first request, and again after it has ended. */
export function openSubprocess<Request extends object, Reply>(
  module: string,
  heapMiB: number,
): Subprocess<Request, Reply> {
  let child: ChildProcess | undefined;

  function close(): void {
    child?.kill('SIGKILL');
    child = undefined;
  }

  return {
    close,
    async ask(request, { timeoutMs, signal }) {
      signal?.throwIfAborted();
      if (!child?.connected) child = start(module, heapMiB);
      const asked = child;
      let settle: (answered: Answered<Reply>) => void = () => {};
      const settled = new Promise<Answered<Reply>>((resolve) => {
        settle = resolve;
      });
      const giveUp = (failure: 'ended' | 'too_slow'): void => {
        close();
        settle({ failure });
      };
      const onReply = (reply: Reply): void => settle({ reply });
      const onEnd = (): void => giveUp('ended');
      const timer = setTimeout(giveUp, timeoutMs, 'too_slow');
      signal?.addEventListener('abort', onEnd);
      asked.on('message', onReply).on('error', onEnd).on('close', onEnd);
      try {
        // A process that could not be started has no channel, and reports an error.
        if (asked.connected) asked.send(request);
        const answered = await settled;
        signal?.throwIfAborted();
        return answered;
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onEnd);
        asked.off('message', onReply).off('error', onEnd).off('close', onEnd);
      }
    },
  };
}
