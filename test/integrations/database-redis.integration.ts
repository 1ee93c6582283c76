import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { probeRedis } from '../../libs/queue/probe.js';
import { test } from '../support/bot.js';
import { freePort, startRedis } from '../support/redis.js';
import { createAuthority } from './authority.js';

/** The rights of `agate` are those of docs/connections.md. */
const USERS = [
  'default off',
  'agate on >p@ssword ~bull:* +@all -@dangerous +info',
  'reader on >p@ssword ~* +@read +@connection +info',
];

test('a turn is answered on Redis with TLS, a private authority and a user', async ({ startBot }) => {
  const { ca, caFile, certFile, keyFile } = await createAuthority();
  const port = await freePort();
  const redis = await startRedis([
    ...['--tls-port', String(port), '--tls-cert-file', certFile, '--tls-key-file', keyFile, '--tls-auth-clients', 'no'],
    ...USERS.flatMap((user) => ['--user', ...user.split(' ')]),
  ]);
  onTestFinished(redis.stop);
  const urlFor = (user) => `rediss://${user}:p%40ssword@127.0.0.1:${port}/2`;

  const env = { REDIS_URL: `${urlFor('agate')}?sslrootcert=ca.pem` };
  const s = await startBot('telegram', { process: true, env, files: { 'ca.pem': ca } });
  const place = s.open('hello');
  await s.sees(place, 'answer1');
  await s.bot.stop();
  expect(s.bot.log()).not.toContain('The queue on');

  s.env.REDIS_URL = urlFor('agate');
  await s.write('.env', 'NODE_EXTRA_CA_CERTS=ca.pem');
  await s.start();
  s.say(place, 'again');
  await s.sees(place, 'answer2');
  await s.bot.stop();
  expect(await s.cli('doctor')).toMatchObject({ code: 0 });

  const failure = (message) => ({ status: 'failed', message: expect.stringMatching(message) });
  expect(await probeRedis(urlFor('agate'))).toMatchObject(failure(/certificate.*sslrootcert/));
  expect(await probeRedis(`${urlFor('nobody')}?sslrootcert=${caFile}`)).toMatchObject(failure(/WRONGPASS/));
  expect(await probeRedis(`${urlFor('reader')}?sslrootcert=${caFile}`)).toMatchObject(failure(/NOPERM.*rights/));
});

test('a start and the doctor refuse Redis Cluster', async ({ startBot }) => {
  const dir = await mkdtemp(join(tmpdir(), 'agate-redis-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const redis = await startRedis([
    '--dir',
    dir,
    '--cluster-enabled',
    'yes',
    '--cluster-port',
    String(await freePort()),
  ]);
  onTestFinished(redis.stop);

  const s = await startBot('telegram', { start: false, env: { REDIS_URL: redis.url } });
  await expect(s.start()).rejects.toThrow(/Redis Cluster.*cluster mode off/);
  expect(await s.cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('Redis Cluster') });
  expect((await probeRedis(`${redis.url}/1`)).message).toContain('Redis Cluster');
});
