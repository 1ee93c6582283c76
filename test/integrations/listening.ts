import { once } from 'node:events';
import { connect } from 'node:net';
import { vi } from 'vitest';

/** Waits until a program accepts connections on this port of loopback. */
export async function untilListening(port) {
  const accepts = () => {
    const socket = connect(port, '127.0.0.1');
    return once(socket, 'connect').finally(() => socket.destroy());
  };
  await vi.waitFor(accepts, { timeout: 30_000 });
}
