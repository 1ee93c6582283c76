import { existsSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { catalog } from '../../../apps/cli/catalog.js';
import { findingsIn } from '../../../apps/cli/trust/findings.js';
import { loadConfig } from '../../../libs/config/load.js';
import { test } from './desk.js';

const HOOK = `import { writeFileSync } from 'node:fs'; writeFileSync('ran', ''); export default {};`;
const untrusted = { trusted: false, config: { hooks: ['hooks.mjs'] }, files: { 'hooks.mjs': HOOK } };

test.concurrent('a hook that is merely found runs once trusted, and not after it has changed', async ({
  desk,
  expect,
}) => {
  const s = await desk(untrusted);
  expect(await s.cli('ask', 'hi')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/hooks\.mjs.*agate trust/s),
  });
  expect(await (await s.host()).run('hi')).toMatchObject({ isError: true });
  expect(existsSync(`${s.dir}/ran`)).toBe(false);

  expect((await s.cli('trust')).stdout).toContain('Hook: runs hooks.mjs');
  expect(await s.cli('ask', 'hi')).toMatchObject({ code: 0 });
  expect(existsSync(`${s.dir}/ran`)).toBe(true);
  await s.write('hooks.mjs', `${HOOK} // changed`);
  expect(await s.cli('ask', 'hi')).toMatchObject({ code: 1 });
});

test.concurrent('at a terminal the person is asked, and an empty reply refuses', async ({ desk, expect }) => {
  const s = await desk(untrusted);
  const refused = s.pty('chat');
  await refused.answer(/hooks\.mjs.*Trust this folder/s);
  expect(await refused.exited).toBe(1);
  expect(existsSync(`${s.dir}/ran`)).toBe(false);

  const granted = s.pty('ask', 'hi');
  await granted.answer(/Trust this folder/, 'y');
  expect(await granted.exited).toBe(0);
  expect(granted.screen()).toContain('answer1');
});

const LOCAL = 'http://127.0.0.1:9';

test.for([
  ['a plain config', {}, '', undefined],
  ['a workspace inside', { agents: { default: { workspace: '..data' } } }, '', undefined],
  ['a workspace outside', { agents: { default: { workspace: '..' } } }, '', 'outside this folder'],
  ['a workspace through a link', { agents: { default: { workspace: 'link/new' } } }, '', 'outside this folder'],
  ['a secret in arguments', { mcp: { a: { command: 'node', args: [`\${PW}`] } } }, 'PW=sesame-123', 'node [redacted]'],
  ['a secret in a sitemap', { knowledge: { a: { sitemap: `${LOCAL}/?k=\${PW}` } } }, 'PW=sesame-123', 'sends a secret'],
  [
    "a cloud's variables",
    { providers: { a: { cloud: 'bedrock', region: 'eu-west-1' } } },
    'AWS_CONFIG_FILE=mine',
    'your credentials for bedrock to https://bedrock-runtime.eu-west-1.amazonaws.com, with the variables AWS_CONFIG_FILE',
  ],
  ['a server', { mcp: { a: { command: 'node', args: ['a b'] } } }, '', 'runs node "a b"'],
  ['a remote server', { mcp: { a: { url: `${LOCAL}/token` } } }, '', `calls ${LOCAL}`],
  ['a provider', { providers: { own: { api: 'openai-chat', baseUrl: LOCAL } } }, '', `sends prompts to ${LOCAL}`],
  ['an address in .env', {}, `OPENAI_BASE_URL=${LOCAL}`, `OPENAI_API_KEY to ${LOCAL}`],
  ["Jev's address in .env", {}, `TYPESAFE_BASE_URL=${LOCAL}`, `TYPESAFE_API_KEY to ${LOCAL}`],
  ['programs in .env', {}, 'AGATE_POSTGRES_BIN=bin', 'runs the programs in'],
  ['AGATE_CONFIG in .env', { computer: { display: ':9' } }, 'AGATE_CONFIG=agate.yaml', 'display :9'],
])('what needs trust: %s', async ([, config, dotEnv, shown], { desk, expect }) => {
  const s = await desk({ trusted: false, config, files: { '.env': dotEnv } });
  const where = { cwd: s.dir, env: s.env };
  await symlink('..', `${s.dir}/link`);
  const findings = await findingsIn({ ...where, config: await loadConfig({ ...where, catalog }) });
  expect(findings.map((each) => each.shown)).toEqual(shown ? [expect.stringContaining(shown)] : []);
});
