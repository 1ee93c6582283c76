// The client scenarios of the MCP project's own conformance suite.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { installNode } from './programs.js';

const VERSION = '0.1.16';
const FOLDER = join(homedir(), '.cache/agate', `mcp-conformance-${VERSION}`);
const SUITE = join(FOLDER, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const CLIENT = 'node test/integrations/mcp-conformance-client.js';

const PASSED = [
  'initialize',
  'tools_call',
  'auth/metadata-default',
  'auth/metadata-var1',
  'auth/metadata-var2',
  'auth/metadata-var3',
  'auth/basic-cimd',
  'auth/scope-from-www-authenticate',
  'auth/scope-from-scopes-supported',
  'auth/scope-omitted-when-undefined',
  'auth/scope-step-up',
  'auth/scope-retry-limit',
  'auth/token-endpoint-auth-basic',
  'auth/token-endpoint-auth-post',
  'auth/token-endpoint-auth-none',
  'auth/pre-registration',
  'auth/2025-03-26-oauth-metadata-backcompat',
  'auth/2025-03-26-oauth-endpoint-fallback',
  'auth/resource-mismatch',
  'auth/offline-access-scope',
  'auth/offline-access-not-supported',
];
/** It allows a reconnection 200 ms of slack, which a busy machine may miss. */
const TIMED = 'sse-retry';

const ELICITATION = 'elicitation-sep1034-client-defaults';

const run = promisify(execFile);
const env = { ...process.env, NODE_COMPILE_CACHE: join(FOLDER, 'compiled') };
let node;

beforeAll(async () => {
  node = await installNode(22, { orLater: true });
  const mark = join(FOLDER, '.installed');
  if (existsSync(mark)) return;
  await run('npm', ['install', '--prefix', FOLDER, '--ignore-scripts', `@modelcontextprotocol/conformance@${VERSION}`]);
  await writeFile(mark, '');
}, 600_000);

/** The suite prints its report on standard error, and counts a warning as a failure. */
async function reportOf(scenario) {
  const args = [SUITE, 'client', '--command', CLIENT, '--scenario', scenario, '--timeout', '90000'];
  return (await run(node, args, { env }).catch((failure) => failure)).stderr;
}

const PASS = /Passed: [1-9].*OVERALL: PASSED/s;

test(TIMED, { retry: 3 }, async () => expect(await reportOf(TIMED)).toMatch(PASS));

test.concurrent.for(PASSED)('%s', async (scenario, { expect }) => expect(await reportOf(scenario)).toMatch(PASS));

test(`${ELICITATION} gets its defaults, and fails only for the decline before the person is asked`, async () => {
  expect(await reportOf(ELICITATION)).toMatch(
    /Passed: 5\/6, 1 failed, 0 warnings.*Expected action 'accept', got 'decline'/s,
  );
});

test('the docs name every other client scenario', async () => {
  const { stdout } = await run(node, [SUITE, 'list', '--client']);
  const others = [...stdout.matchAll(/^ +- (\S+)/gm)].map(([, name]) => name).filter((name) => name !== TIMED);
  const documented = (await readFile('docs/mcp.md', 'utf8')).match(/(?<=`)(auth\/|elicitation-)[\w-]+(?=`)/g);
  expect(new Set(others)).toEqual(new Set([...PASSED, ...documented]));
});
