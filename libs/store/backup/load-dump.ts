import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import type { StateConfig } from '../../config/config.js';
import { OperatorError } from '../../core/errors.js';
import { withLibpq } from '../connection/libpq.js';
import { LANDMARK } from '../connection/reach.js';
import { quoted, type Target, targetOf } from '../connection/url.js';
import { failureOf, ownerArgs, pathOf, runClient } from './programs.js';

const MAX_LISTING_BYTES = 64 * 1024 * 1024;

async function schemaIn(state: StateConfig, dump: string): Promise<string> {
  const listing = promisify(execFile)(await pathOf(state, 'pg_restore'), ['--list', dump], {
    maxBuffer: MAX_LISTING_BYTES,
  });
  const { stdout } = await listing.catch(failureOf('pg_restore'));
  const schema = new RegExp(`^\\d+; \\d+ \\d+ FUNCTION (.+) ${LANDMARK}\\(\\)`, 'm').exec(stdout)?.[1];
  if (schema === undefined) throw new OperatorError(`${dump} is not a dump of Agate's database.`);
  return schema;
}

/** One character for each byte, so that a script can be cut anywhere, and its rows pass through unchanged. */
const asBytes = (name: string): string => Buffer.from(name).toString('latin1');

/** Makes the statements of a script from `pg_restore` name another schema, and leaves its rows alone. */
export async function* renameSchema(script: AsyncIterable<Buffer>, from: string, to: string): AsyncIterable<Buffer> {
  const name = asBytes(from).replace(/\W/g, '\\$&');
  const qualifier = new RegExp(`(?<![\\w"])(${name}|"${name}")\\.`, 'g');
  let isInRows = false;
  const renamed = (line: string): string => {
    if (isInRows) {
      isInRows = line !== '\\.';
      return line;
    }
    isInRows = /^COPY .* FROM stdin;$/.test(line);
    return line.replace(qualifier, () => `${asBytes(quoted(to))}.`);
  };

  let unfinished = '';
  for await (const chunk of script) {
    const lines = chunk.toString('latin1').split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield Buffer.from(lines.map((line) => `${renamed(line)}\n`).join(''), 'latin1');
  }
  yield Buffer.from(unfinished, 'latin1');
}

/** `pg_restore` cannot rename a schema, so its script goes through `psql`. One that is cut off lacks its COMMIT. */
async function loadRenamed(
  state: StateConfig,
  target: Target,
  args: string[],
  from: string,
  to: string,
): Promise<void> {
  const [restorePath, psqlPath] = await Promise.all([pathOf(state, 'pg_restore'), pathOf(state, 'psql')]);
  await withLibpq(target, async ({ conninfo, env }) => {
    const reader = spawn(restorePath, ['--file=-', ...ownerArgs(target), ...args]);
    const flags = ['--no-password', '--no-psqlrc', '--set=ON_ERROR_STOP=1', '--set=VERBOSITY=terse'];
    const writer = spawn(psqlPath, [`--dbname=${conninfo}`, ...flags], { env, stdio: ['pipe', 'ignore', 'pipe'] });
    const [[readCode], readError, [writeCode], writeError] = await Promise.all([
      once(reader, 'close'),
      text(reader.stderr),
      once(writer, 'close'),
      text(writer.stderr),
      // The pipe breaks when one of the two has failed, which then says why.
      pipeline(reader.stdout, (script) => renameSchema(script, from, to), writer.stdin).catch(() => {}),
    ]);
    if (readCode !== 0 || writeCode !== 0)
      throw new OperatorError(`pg_restore failed: ${(readError + writeError).trim()}`);
  });
}

/** Loads a dump in one transaction into the URL's schema, which exists, whichever schema it was made from. */
export async function loadDump(state: StateConfig, url: string, dump: string): Promise<void> {
  const target = targetOf(url);
  const [from, to] = [await schemaIn(state, dump), target.schema ?? 'public'];
  const args = ['--single-transaction', `--schema=${from}`, dump];
  await (from === to ? runClient(state, 'pg_restore', url, args) : loadRenamed(state, target, args, from, to));
}
