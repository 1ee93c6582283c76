import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import pg from 'pg';
import { networkVariables } from '../../core/network/network.js';
import type { Target } from './url.js';

/** Parameters that only libpq acts on. It refuses any that it does not know. */
const PASSED_ON = /^(application_name|connect_timeout|gssencmode|keepalives(_idle|_interval|_count)?|passfile|sslcrl)$/;

/** How to give one of Postgres's own programs a connection. */
export interface Libpq {
  /** For `--dbname`. It has no password, since anyone can read a command line. */
  conninfo: string;
  env: NodeJS.ProcessEnv;
}

function libpqOf({ address, tls, routing, parameters }: Target, rootFile: string | undefined): Libpq {
  // This client only reads the address, with the defaults that Agate's own connections have.
  const { host, port, user, database, password } = new pg.Client({ connectionString: address });
  const keywords = {
    ...Object.fromEntries(Object.entries(parameters).filter(([name]) => PASSED_ON.test(name))),
    host,
    port,
    user,
    dbname: database,
    options: routing,
    sslmode: tls.mode,
    sslrootcert: rootFile,
    sslcert: tls.certFile,
    sslkey: tls.keyFile,
    channel_binding: parameters.channel_binding && tls.channelBinding,
  };
  const pairs = Object.entries(keywords).flatMap(([name, value]) =>
    value ? `${name}='${String(value).replace(/['\\]/g, '\\$&')}'` : [],
  );
  return { conninfo: pairs.join(' '), env: { ...process.env, ...(password && { PGPASSWORD: password }) } };
}

/** libpq does not know the authorities that Node trusts, so it is lent a file of them where it needs one. */
export async function withLibpq<T>(target: Target, use: (libpq: Libpq) => Promise<T>): Promise<T> {
  const { mode, rootFile } = target.tls;
  if (mode !== 'verify-full' || rootFile) return use(libpqOf(target, rootFile));
  const folder = await mkdtemp(join(tmpdir(), 'agate-roots-'));
  try {
    const { NODE_EXTRA_CA_CERTS } = networkVariables();
    const extra = NODE_EXTRA_CA_CERTS ? await readFile(NODE_EXTRA_CA_CERTS, 'utf8') : '';
    const file = join(folder, 'roots.pem');
    await writeFile(file, [...rootCertificates, extra].join('\n'));
    return await use(libpqOf(target, file));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
