// The network between one process and one server: a TCP proxy on loopback that can be cut, silenced or slowed.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** `target` is what `net.connect` takes. */
export async function startLink(target) {
  const sockets = new Set();
  /** What has been sent and has not arrived yet, oldest first: `{at, deliver}`. */
  let onTheWay = [];
  let state = {};
  let timer;

  function flush() {
    clearTimeout(timer);
    if (state.isSilent) return;
    const dueAt = ({ at }) => at + (state.delayMs ?? 0);
    while (onTheWay.length > 0 && dueAt(onTheWay[0]) <= performance.now()) onTheWay.shift().deliver();
    if (onTheWay.length > 0) timer = setTimeout(flush, dueAt(onTheWay[0]) - performance.now());
  }

  function send(deliver) {
    onTheWay.push({ at: performance.now(), deliver });
    flush();
  }

  function forward(from, to) {
    sockets.add(from);
    from.on('data', (data) => send(() => to.write(data)));
    // Every error is followed by a close, which is passed on.
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      send(() => to.destroySoon());
    });
  }

  const server = createServer({ noDelay: true }, (near) => {
    if (state.isCut) return void near.resetAndDestroy();
    const far = connect({ ...target, noDelay: true });
    forward(near, far);
    forward(far, near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  /**
   * `isCut` resets every connection and each new one, and loses what was on its way. With `isSilent`, nothing arrives
   * and nobody is told. `delayMs` is added in each direction. With none of them, the link works.
   */
  function set(next) {
    state = next;
    if (state.isCut) {
      onTheWay = [];
      for (const socket of sockets) {
        if (socket.server && !socket.writableEnded) socket.resetAndDestroy();
        else socket.destroy();
      }
    }
    flush();
  }

  return {
    port: server.address().port,
    set,
    async close() {
      set({ isCut: true });
      await once(server.close(), 'close');
    },
  };
}
