import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { DECISIONS } from '../../libs/hooks/decisions.js';
import { hooksFor } from '../../libs/hooks/hooks.js';
import { hooksIn, loadHooks } from '../../libs/hooks/load.js';

const SCOPE = { sessionId: 's', turnId: 't', agent: 'default', mode: 'DAEMON' };
const hooksOf = (module, options = {}) =>
  hooksFor(hooksIn('/etc/rules.mjs', module), SCOPE, { log: silentLog, ...options });
const decide = (name, hook, options = {}, event = {}) =>
  hooksOf({ [name]: hook }, options)
    .deciders(name)[0]
    .decide(event);
const never = () => new Promise(() => {});

describe.each(Object.keys(DECISIONS))('%s', (name) => {
  test.for([
    ['throws', () => JSON.parse('{'), 'threw'],
    ['rejects', () => Promise.reject(new Error('private detail')), 'threw'],
    ['hangs', never, 'timed out'],
    ['returns true', () => true, 'returned no valid decision'],
    ['returns null', () => null, 'returned no valid decision'],
    ['makes up an action', () => ({ action: 'pass' }), 'returned no valid decision'],
    ['misspells a key', () => ({ action: 'continue', reason: 'r', mises: ['x'] }), 'returned no valid decision'],
  ])('fails when it %s', async ([, hook, what]) => {
    expect(await decide(name, hook, { timeoutMs: 5 })).toEqual({
      action: 'failed',
      reason: `The ${name} hook in rules.mjs ${what}.`,
    });
  });

  test('may have no opinion', async () => {
    expect(await decide(name, () => {})).toBeUndefined();
  });
});

test('a hook is given the scope, and a copy of the event', async () => {
  const event = { args: { path: 'a' } };
  const hook = ({ args, agent }) => {
    args.path = 'b';
    return { action: 'block', reason: agent };
  };
  expect(await decide('PreToolUse', hook, {}, event)).toEqual({ action: 'block', reason: 'default' });
  expect(event.args.path).toBe('a');
});

test("a stopped turn aborts a hook's signal, and is not taken for its failure", async () => {
  const stop = new AbortController();
  let given;
  const hook = (_, signal) => {
    given = signal;
    return never();
  };
  const decision = decide('Stop', hook, { signal: stop.signal });
  stop.abort(new Error('stopped'));
  await expect(decision).rejects.toThrow('stopped');
  expect(given.aborted).toBe(true);
});

test.for([() => JSON.parse('{'), never])("an observer's failure is only logged", async (SessionStart) => {
  const logged = [];
  const log = { error: (_, message) => logged.push(message) };
  await hooksOf({ SessionStart }, { log, timeoutMs: 5 }).observe('SessionStart', {});
  expect(logged).toEqual([expect.stringContaining('SessionStart hook in rules.mjs')]);
});

test.for([
  ['export default { PreToolUs() {} }', /no hook PreToolUs\. Did you mean PreToolUse/],
  ['export default { Stop: true }', /Stop must be a function/],
  ['export default () => ({})', /plain object/],
  ['export default Promise.resolve({ Stop() {} })', /plain object/],
  ['export default new (class { Stop() {} })()', /plain object/],
  ['export function Stop() {}; export default {}', /Stop is exported by name/],
  ['throw new Error("no licence")', /could not be loaded: no licence/],
])('a module whose hooks would never run is refused: %s', async ([source, problem]) => {
  const dir = await mkdtemp(join(tmpdir(), 'agate-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  await writeFile(join(dir, 'rules.mjs'), source);
  const { message } = await loadHooks([join(dir, 'rules.mjs')]).catch((error) => error);
  expect(message).toMatch(problem);
  expect(message).toContain('rules.mjs');
});
