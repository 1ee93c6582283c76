// A private certificate authority, such as a company runs for its own network.
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { pathOf } from './programs.js';

const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

/** A file of its own, since what the machine's `openssl.cnf` adds to a certificate differs between systems. */
const configFor = (names) => `
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[server]
basicConstraints = CA:FALSE
subjectAltName = ${names.map((name) => `${isIP(name) ? 'IP' : 'DNS'}:${name}`).join(', ')}
`;

/**
 * Makes an authority, and a certificate that it has signed for 127.0.0.1, localhost and `names`. Their files last until
 * the test ends. `caFile` is what a client trusts, and `{ cert, key }` is what a server of Node's takes.
 */
export async function createAuthority(names = []) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-authority-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const program = await pathOf('openssl');
  const request = (args) => {
    const command = `req -x509 -config openssl.cnf -days 1 ${NEW_KEY} ${args}`;
    return promisify(execFile)(program, command.split(' '), { cwd: dir });
  };
  await writeFile(join(dir, 'openssl.cnf'), configFor(['127.0.0.1', 'localhost', ...names]));
  await request('-extensions authority -subj /CN=authority -keyout ca-key.pem -out ca.pem');
  await request('-extensions server -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca-key.pem');

  const [caFile, certFile, keyFile] = ['ca.pem', 'cert.pem', 'key.pem'].map((name) => join(dir, name));
  const [ca, cert, key] = await Promise.all([caFile, certFile, keyFile].map((file) => readFile(file, 'utf8')));
  return { caFile, certFile, keyFile, ca, cert, key };
}
