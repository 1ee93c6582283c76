import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { deserialize, serialize } from 'node:v8';
import { type BirpcOptions, createBirpc } from 'birpc';
import type { Line } from '../../../libs/admission/local/line.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import type { Boot } from '../boot.js';
import { dial, listen } from './socket.js';

export class ConnectionLost extends OperatorError {
  constructor() {
    super('The connection to the running Agate was lost. No call that waited for approval has been allowed.');
  }
}

/** A message a line. V8's form keeps dates, bytes and errors, which JSON would not. */
const over = (socket: Socket): Pick<BirpcOptions, 'post' | 'on' | 'serialize' | 'deserialize' | 'timeout'> => ({
  post: (text: string) => void socket.write(`${text}\n`),
  on(receive: (text: string) => unknown) {
    createInterface(socket)
      .on('error', () => socket.destroy())
      .on('line', (text) => Promise.resolve(receive(text)).catch(() => socket.destroy()));
  },
  serialize: (value) => serialize(value).toString('base64'),
  deserialize: (text: string) => deserialize(Buffer.from(text, 'base64')),
  timeout: -1,
});

/** Gives each connection to the data folder's socket a line of its own, unless another daemon there does so. */
export async function serveLines({ config, log, redact, defer }: Boot, openLine: () => Line): Promise<void> {
  const { dataDir } = config.state;
  const rival = await dial(dataDir, 'daemon');
  if (rival) return void rival.destroy();

  const connections = new Map<Socket, Promise<void>>();
  const server = createServer((socket) => {
    const line = openLine();
    const calls = new Set<Promise<unknown>>();
    const resolver = (_name: string, method?: (...args: unknown[]) => unknown) =>
      method &&
      ((...args: unknown[]) => {
        const call = Promise.resolve(method(...args))
          .catch((error: unknown) => Promise.reject(new Error(redact(messageOf(error)))))
          .finally(() => calls.delete(call));
        calls.add(call);
        return call;
      });
    createBirpc(line, { ...over(socket), resolver });

    const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve))
      // A message that is being stored as its sender goes must be stopped too.
      .then(() => Promise.allSettled(calls))
      .then(() => line.close())
      .catch((err: unknown) => log.warn({ err }, "Could not end a terminal's turn"))
      .finally(() => connections.delete(socket));
    connections.set(socket, closed);
  });

  try {
    await listen(server, dataDir, 'daemon');
  } catch (err) {
    return log.warn({ err }, `Cannot open a socket in ${dataDir}, so terminals will run their turns themselves.`);
  }
  defer(() => {
    server.close();
    for (const socket of connections.keys()) socket.destroy();
    return Promise.all(connections.values());
  });
}

/** A line to the daemon of this data folder, if one is running. */
export async function dialDaemon(dataDir: string): Promise<Line | undefined> {
  const socket = await dial(dataDir, 'daemon');
  if (!socket) return undefined;
  const daemon = createBirpc<Line>({}, over(socket));
  socket.on('close', () => daemon.$close());

  const remote = <T>(call: Promise<T>): Promise<T> =>
    call.catch((error: unknown) => {
      throw daemon.$closed ? new ConnectionLost() : new OperatorError(messageOf(error));
    });
  return {
    open: (wanted) => remote(daemon.open(wanted)),
    send: (text, options) => remote(daemon.send(text, options)),
    look: () => remote(daemon.look()),
    isOpen: (reviewId) => remote(daemon.isOpen(reviewId)),
    decide: (reviewId, action, input) => remote(daemon.decide(reviewId, action, input)),
    command: (name, rest) => remote(daemon.command(name, rest)),
    file: (id) => remote(daemon.file(id)),
    async close() {
      await daemon.close().catch(() => {}); // A daemon that is gone has no turn left to stop.
      socket.destroy();
    },
  };
}
