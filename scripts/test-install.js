// Installs Agate as a user would, from a tarball and from a git URL, and has each install answer a message.
// The git install takes the last commit. This needs the npm registry, so it is no part of `npm test`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startModel } from '../test/fakes/model/server.js';
import { spawnAgate } from '../test/support/agate-process.js';
import { PLATFORMS, startMessenger } from '../test/support/messengers.js';

const PASS = JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false });
const HOOK = `import type { HookModule } from 'agate-bot/hooks';
export default { Stop: () => ({ action: 'finalize' }) } satisfies HookModule;
// @ts-expect-error
export const wrong: HookModule = { Stop: () => ({ action: 'pass' }) };`;

const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

async function answersEverywhere(dir) {
  const chats = await Promise.all(PLATFORMS.map(startMessenger));
  const model = await startModel({
    respond: (request) => ({ text: request.model === 'judge' ? PASS : 'checked answer' }),
  });
  const models = { main: 'anthropic/main', judge: 'anthropic/judge' };
  await writeFile(
    join(dir, 'agate.yaml'),
    JSON.stringify({ models, bindings: chats.map(({ binding }) => binding), console: { port: 0 } }),
  );
  const env = Object.assign(
    { ANTHROPIC_API_KEY: 'test-key-not-real', ANTHROPIC_BASE_URL: model.url },
    ...chats.map((chat) => chat.env),
  );
  const bot = spawnAgate(dir, env, ['start'], join(dir, 'node_modules/.bin/agate'));
  try {
    for (const chat of chats) {
      assert(await chat.server.waitFor(chat.server.connected, 60_000), bot.log());
      const place = chat.open('hello');
      assert(
        await chat.server.waitFor(() => chat.shown(place).some(({ text }) => text === 'checked answer'), 60_000),
        bot.log(),
      );
    }
    assert.equal(model.requests.filter((request) => request.model === 'judge').length, chats.length);
    const page = await fetch(/"console":"([^"]+)"/.exec(bot.log())[1]);
    assert.match(await page.text(), /You are not signed in/);
  } finally {
    await bot.stop();
    await Promise.all([model.close(), ...chats.map(({ server }) => server.close())]);
  }
}

const root = await mkdtemp(join(tmpdir(), 'agate-install-'));
try {
  const tarball = run('.', 'npm', 'pack', '--silent', '--pack-destination', root).trim().split('\n').at(-1);
  const ways = { tarball: [join(root, tarball), '--ignore-scripts'], git: [`git+${pathToFileURL('.')}`] };
  for (const [name, args] of Object.entries(ways)) {
    const dir = join(root, name);
    await mkdir(dir);
    await writeFile(join(dir, 'package.json'), '{"type": "module"}');
    run(dir, 'npm', 'install', '--silent', '--prefer-offline', '--no-audit', '--no-fund', ...args);
    for (const unwanted of ['prisma', 'typescript', 'esbuild', 'vitest', 'agate-bot/test', 'agate-bot/libs']) {
      assert(!existsSync(join(dir, 'node_modules', unwanted)), `${unwanted} came with the ${name} install`);
    }
    assert.match(run(dir, 'npx', '--no', '--', 'agate', '--help'), /crucible/);
    await answersEverywhere(dir);
    await writeFile(join(dir, 'hooks.ts'), HOOK);
    run(dir, join(process.cwd(), 'node_modules/.bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext', 'hooks.ts');
    console.log(`Installed from ${name}: it answered on ${PLATFORMS.join(', ')}, and its hook types check.`);
  }
} finally {
  await rm(root, { recursive: true, force: true });
}
