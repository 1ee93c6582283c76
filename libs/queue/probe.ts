import { codeOf, messageOf, OperatorError } from '../core/errors.js';
import { type Finding, failed, ok, warning } from '../core/finding.js';
import { prepareTables } from './postgres.js';
import { tryRedis } from './redis.js';

/** BullMQ refuses anything older. */
const OLDEST_MAJOR = 5;

function explained(error: unknown): string {
  if (error instanceof OperatorError) return error.message;
  const why = (messageOf(error) || codeOf(error) || '').replace(/\.$/, '');
  if (/certificate/i.test(why)) {
    return `${why}. In REDIS_URL, use a host name that the certificate has, and name the file of its authority with sslrootcert.`;
  }
  if (/\bOOM\b/.test(why)) return 'It is full, and takes no jobs. Raise its maxmemory, or free some of its memory.';
  return why.startsWith('NOPERM')
    ? `${why}. Give the user in REDIS_URL the rights ~bull:* +@all -@dangerous +info.`
    : `${why}. Check that the server is running, and the address, user and password in REDIS_URL.`;
}

export async function probeRedis(url: string): Promise<Finding> {
  try {
    const info = await tryRedis(url);
    const field = (name: string): string => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1] ?? '';
    const version = field('redis_version');
    if (Number.parseInt(version, 10) < OLDEST_MAJOR) {
      return failed('Redis', `Version ${version} is too old. Use ${OLDEST_MAJOR} or later.`);
    }
    return /^(allkeys|volatile)/.test(field('maxmemory_policy'))
      ? warning('Redis', 'It may evict jobs, which delays turns. Set its maxmemory-policy to noeviction.')
      : ok('Redis', `version ${version}`);
  } catch (error) {
    return failed('Redis', explained(error));
  }
}

/** Finds nothing if the queue can run on this database. */
export const probeQueueTables = (url: string): Promise<Finding[]> =>
  prepareTables(url, 'ROLLBACK').then(
    () => [],
    (error: unknown) => [failed('queue', messageOf(error))],
  );
