// A real nginx on loopback, which ends TLS with a certificate that is made for one test.
import { execFile, spawn } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { untilListening } from './listening.js';
import { pathOf } from './programs.js';

/**
 * Its `location` blocks are those of docs/console.md. Run by root, conda-forge's build would look for the group
 * `nobody`, which Debian does not have.
 */
const configFor = ({ dir, port, upstream }) => `
  ${process.geteuid() === 0 ? 'user root;' : ''}
  daemon off;
  master_process off;
  pid ${dir}/nginx.pid;
  error_log stderr;
  events {}
  http {
    access_log off;
    ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${dir}/${use};`).join(' ')}
    server {
      listen 127.0.0.1:${port} ssl;
      ssl_certificate ${dir}/cert.pem;
      ssl_certificate_key ${dir}/key.pem;
      location ~ ^/(healthz|readyz|metrics)$ { return 404; }
      location / { proxy_pass ${upstream}; proxy_set_header Host $host; }
    }
  }`;

/** Runs until the test ends. Returns the hash of the certificate's key, by which a browser can be told to trust it. */
export async function startNginx({ host, port, upstream }) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-nginx-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out cert.pem -subj /CN=${host}`;
  const args = [...request.split(' '), '-addext', `subjectAltName=DNS:${host}`];
  await promisify(execFile)(await pathOf('openssl'), args, { cwd: dir });
  await writeFile(join(dir, 'nginx.conf'), configFor({ dir, port, upstream }));

  const nginx = spawn(await pathOf('nginx'), ['-p', dir, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
  const exited = once(nginx, 'exit');
  onTestFinished(async () => {
    nginx.kill();
    await exited;
  });
  await untilListening(port);

  const { publicKey } = new X509Certificate(await readFile(join(dir, 'cert.pem')));
  return createHash('sha256')
    .update(publicKey.export({ type: 'spki', format: 'der' }))
    .digest('base64');
}
