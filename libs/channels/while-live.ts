import { subscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';

const checks = new Set<() => void>();

function checkAll(): void {
  for (const check of checks) check();
}

// `fetch` announces each write. `node:http` does not, but a request can be caught while it waits for its connection.
subscribe('undici:client:sendHeaders', checkAll);
subscribe('http.client.request.start', (message) => {
  const { socket, reusedSocket } = (message as { request: ClientRequest }).request;
  if (!reusedSocket) socket?.prependOnceListener('connect', checkAll).once('secureConnect', checkAll);
});

/**
 * Makes a request that writes nothing once `assertLive` throws, which it asks as late as it can. A process that is paused
 * between the call and the write would otherwise make the write when it wakes, before any timer has noticed anything.
 */
export async function whileLive<T>(
  assertLive: () => void,
  request: (signal: AbortSignal) => Promise<T>,
  signal?: AbortSignal | null,
): Promise<T> {
  const lost = new AbortController();
  function check(): void {
    try {
      assertLive();
    } catch (error) {
      lost.abort(error);
    }
  }

  assertLive();
  signal?.addEventListener('abort', () => lost.abort(signal.reason));
  checks.add(check);
  // On a connection that is open already, `node:http` writes in the tick that follows this one.
  process.nextTick(check);
  return request(lost.signal).finally(() => checks.delete(check));
}
