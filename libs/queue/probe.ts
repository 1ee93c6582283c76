import { Redis } from 'ioredis';
import { codeOf, messageOf } from '../core/errors.js';
import { type Finding, failed, ok, warning } from '../core/finding.js';

const TIMEOUT_MS = 5000;
/** BullMQ refuses anything older. */
const OLDEST_MAJOR = 5;

export async function probeRedis(url: string): Promise<Finding> {
  const limits = { connectTimeout: TIMEOUT_MS, commandTimeout: TIMEOUT_MS, retryStrategy: () => null };
  const redis = new Redis(url, { lazyConnect: true, ...limits });
  // A failed `connect` says only that the connection is closed.
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    const info = await redis.info();
    const field = (name: string): string => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1] ?? '';
    const version = field('redis_version');
    if (Number.parseInt(version, 10) < OLDEST_MAJOR) {
      return failed('Redis', `Version ${version} is too old. Use ${OLDEST_MAJOR} or later.`);
    }
    return /^(allkeys|volatile)/.test(field('maxmemory_policy'))
      ? warning('Redis', 'It may evict jobs, which delays turns. Set its maxmemory-policy to noeviction.')
      : ok('Redis', `version ${version}`);
  } catch (error) {
    const why = (messageOf(cause ?? error) || codeOf(cause))?.replace(/\.$/, '');
    return failed('Redis', `${why}. Check that the server is running, and the address and password in REDIS_URL.`);
  } finally {
    redis.disconnect();
  }
}
