// Every connection that Agate's own code makes to Postgres is opened here.
import pg from 'pg';
import { codeOf, messageOf, OperatorError } from '../../core/errors.js';
import { BindingClient } from './channel-binding.js';
import { type Transport, transportsOf } from './tls.js';
import { type Settings, type Target, targetOf } from './url.js';

const CONNECT_TIMEOUT_MS = 10_000;
const KEEP_ALIVE_AFTER_MS = 10_000;
const SET_ALL = 'SELECT set_config(name, value, false) FROM unnest($1::text[], $2::text[]) AS setting (name, value)';

type Timeouts = Pick<pg.ClientConfig, 'connectionTimeoutMillis' | 'query_timeout'>;

export interface PoolOptions extends Timeouts, Pick<pg.PoolConfig, 'max' | 'idleTimeoutMillis' | 'pipeline'> {
  /** These win over the URL's own. */
  settings: Settings;
}

export type Pool = pg.Pool;

const configOf = ({ address, tls, routing, parameters }: Target): pg.ClientConfig => ({
  connectionString: address,
  options: routing,
  enableChannelBinding: tls.channelBinding !== 'disable',
  ...(parameters.sslnegotiation === 'direct' && tls.mode !== 'disable' && { sslnegotiation: 'direct' }),
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  keepAlive: true,
  keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
});

const clientFor = ({ tls }: Target): typeof pg.Client => (tls.channelBinding === 'require' ? BindingClient : pg.Client);

const lacksTls = (error: unknown): boolean => messageOf(error).includes('does not support SSL');

/** Whether the other transport might do: the handshake failed, or the rules of the server or its pooler refuse this one. */
function refusesTransport(error: unknown): boolean {
  const code = codeOf(error) ?? '';
  // PgBouncer gives all its errors one code.
  if (code === '08P01') return /SSL|TLS/.test(messageOf(error));
  return lacksTls(error) || /^(28000|EPROTO|ERR_SSL_.*)$/.test(code);
}

/** If both fail, it throws the failure that says more. */
async function overEither<T>(
  [first, second]: [Transport, Transport?],
  open: (ssl: Transport) => Promise<T>,
): Promise<T> {
  try {
    return await open(first);
  } catch (error) {
    if (second === undefined || !refusesTransport(error)) throw error;
    return open(second).catch((next: unknown) => {
      throw lacksTls(error) || !refusesTransport(next) ? next : error;
    });
  }
}

export async function applySettings(client: pg.ClientBase, settings: Settings): Promise<void> {
  const names = Object.keys(settings);
  if (names.length > 0) await client.query(SET_ALL, [names, Object.values(settings)]);
}

/** A connection without the URL's settings. */
export const dial = (target: Target, timeouts?: Timeouts): Promise<pg.Client> =>
  overEither(transportsOf(target.tls), async (ssl) => {
    const client = new (clientFor(target))({ ...configOf(target), ...timeouts, ssl });
    client.on('error', () => {}); // The query that a lost connection interrupts reports it.
    return client.connect().catch(async (error: unknown) => {
      await client.end();
      throw error;
    });
  });

/** A connection of the caller's own, who ends it. */
export async function connect(url: string, timeouts?: Timeouts): Promise<pg.Client> {
  const target = targetOf(url);
  const client = await dial(target, timeouts);
  await applySettings(client, target.settings).catch(async (error: unknown) => {
    await client.end();
    throw error;
  });
  return client;
}

/** Throws a failure to connect again, with what the operator can do about it. */
export function explainFailure(error: unknown): never {
  if (error instanceof OperatorError) throw error;
  const cause = (messageOf(error) || codeOf(error) || '').replace(/\.$/, '');
  const fix = /certificate/i.test(cause)
    ? 'In DATABASE_URL, use a host name that the certificate has, and name the file of its authority with sslrootcert.'
    : 'Check that the server is running, and the address, user, password, database name and parameters in DATABASE_URL.';
  throw new OperatorError(`Cannot connect to the database: ${cause}. ${fix}`);
}

type Taker = (error: Error | undefined, client: pg.PoolClient | undefined, release: (error?: Error) => void) => void;

/** A pool for `allow` and `prefer`, which `pg` lacks. It keeps to the transport that the server last took. */
class NegotiatingPool extends pg.Pool {
  #transports: [Transport, Transport];

  constructor(config: pg.PoolConfig, transports: [Transport, Transport]) {
    super(config);
    this.#transports = transports;
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(take: Taker): void;
  override connect(take?: Taker): Promise<pg.PoolClient> | undefined {
    const [first, second] = this.#transports;
    const taken = overEither([first, second], (ssl) => {
      // Whoever is waiting for a connection gets this transport too, so later callers must not change it back.
      this.options.ssl = ssl;
      if (ssl === first) return super.connect();
      this.#transports = [second, first];
      return super.connect().catch((error: unknown) => {
        this.#transports = [first, second];
        throw error;
      });
    });
    if (!take) return taken;
    taken.then(
      (client) => take(undefined, client, client.release),
      (error: Error) => take(error, undefined, () => {}),
    );
    return undefined;
  }
}

/** The pool dials only for a query. The caller listens for its `error`, which tells of a lost idle connection. */
export function openPool(url: string, { settings, ...options }: PoolOptions): Pool {
  const target = targetOf(url);
  const [ssl, otherwise] = transportsOf(target.tls);
  const config: pg.PoolConfig = {
    ...configOf(target),
    ...options,
    ssl,
    Client: clientFor(target),
    onConnect: (client) => applySettings(client, { ...target.settings, ...settings }),
  };
  const pool = otherwise === undefined ? new pg.Pool(config) : new NegotiatingPool(config, [ssl, otherwise]);
  // A connection can fail after the pool has handed it out, and before its taker listens. Its next query reports that.
  return pool.on('connect', (client) => client.on('error', () => {}));
}
