import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface, type Interface } from 'node:readline';
import { codeOf, OperatorError } from '../../../libs/core/errors.js';
import { TimeoutError, withDeadline } from '../../../libs/core/time.js';

const WAIT_MINUTES = 10;
const NOT_THIS_ONE = 'That is not the address at which this sign-in ended. It holds "state=". Paste all of it.';

/** The two ways in which a browser comes back from signing in: to a port on loopback, or as a pasted address. */
export interface Redirect {
  uri: string;
  /** The query of the first address that carries this `state`. */
  arrival(state: string): Promise<URLSearchParams>;
  close(): void;
}

/** People paste it with quotes, or without its scheme. */
const queryOf = (address: string): URLSearchParams => new URLSearchParams(/\?([^\s#'">]*)/.exec(address)?.[1]);

/** If the port is taken and it `mayMove`, it takes a free one. */
export async function listenForRedirect(
  port: number,
  mayMove: boolean,
  input: NodeJS.ReadableStream,
): Promise<Redirect> {
  let take = (_address: string): boolean => false;
  let lines: Interface | undefined;
  const server = createServer(({ url = '' }, response) => {
    const isTaken = take(url);
    response.writeHead(isTaken ? 200 : 404, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(
      isTaken ? 'You can close this page. The terminal shows the result.' : 'No sign-in is waiting for this.',
    );
  });
  const listen = (on: number): Promise<unknown> => once(server.listen(on, '127.0.0.1'), 'listening');
  await listen(port).catch((error: unknown) => {
    if (mayMove) return listen(0);
    throw new OperatorError(
      `Cannot listen on port ${port} (${codeOf(error)}). Free it, or choose another with --port.`,
    );
  });
  const address = server.address();

  const waitFor = (state: string): Promise<URLSearchParams> =>
    new Promise((resolve) => {
      take = (given) => {
        const query = queryOf(given);
        // The link itself carries the state too.
        const isAnswer = query.get('state') === state && !query.has('code_challenge');
        if (isAnswer) resolve(query);
        return isAnswer;
      };
      lines = createInterface({ input }).on('line', (line) => {
        if (line.trim() !== '' && !take(line)) console.error(NOT_THIS_ONE);
      });
    });

  return {
    uri: `http://127.0.0.1:${typeof address === 'object' && address ? address.port : port}/callback`,
    arrival: (state) =>
      withDeadline({ timeoutMs: WAIT_MINUTES * 60_000 }, () => waitFor(state)).catch((error: unknown) => {
        throw error instanceof TimeoutError
          ? new OperatorError(`Nobody signed in within ${WAIT_MINUTES} minutes.`)
          : error;
      }),
    close() {
      lines?.close();
      server.close().closeAllConnections();
    },
  };
}
