// Installs Agate from a tarball and from a git URL, with npm running no script, and has each install answer messages.
// The git install takes the last commit. This needs the npm registry, so it is no part of `npm test`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import sharp from 'sharp';
import { startModel } from '../test/fakes/model/server.js';
import { spawnAgate } from '../test/support/agate-process.js';
import { PLATFORMS, startMessenger } from '../test/support/messengers.js';

const PASS = JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false });
const HOOK = `import type { HookModule } from 'agate-bot/hooks';
export default { Stop: () => ({ action: 'finalize' }) } satisfies HookModule;
// @ts-expect-error
export const wrong: HookModule = { Stop: () => ({ action: 'pass' }) };`;

/** A page with no text, which has to be drawn: reading it takes the parser process and its native packages. */
const DRAWING = Buffer.from(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 30 10]/Contents 4 0 R>> endobj
4 0 obj <</Length 12>> stream
0 0 9 9 re f
endstream endobj
trailer <</Root 1 0 R>>`);
const PICTURE = await sharp({ create: { width: 3000, height: 30, channels: 3, background: 'red' } })
  .png()
  .toBuffer();

const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd })).stdout;

/** A file reaches the model only once the parser has read it. */
async function takesFiles({ server, people }, model, bot) {
  for (const [name, data] of Object.entries({ 'drawing.pdf': DRAWING, 'picture.png': PICTURE })) {
    server.pushMessage({ userId: people.asker, file: { name, data } });
    const isAttached = () => model.requests.some(({ messages }) => messages.at(-1).text.includes(name));
    assert(await server.waitFor(isAttached, 60_000), bot.log());
  }
}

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
    await takesFiles(chats[PLATFORMS.indexOf('telegram')], model, bot);
    const page = await fetch(/"console":"([^"]+)"/.exec(bot.log())[1]);
    assert.match(await page.text(), /You are not signed in/);
  } finally {
    await bot.stop();
    await Promise.all([model.close(), ...chats.map(({ server }) => server.close())]);
  }
}

async function tryInstall(root, name, source, unwanted) {
  const dir = join(root, name);
  await mkdir(dir);
  await writeFile(join(dir, 'package.json'), '{"type": "module"}');
  await run(dir, 'npm', 'install', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund', source);
  for (const path of ['prisma', 'typescript', 'vitest', 'agate-bot/test', unwanted]) {
    assert(!existsSync(join(dir, 'node_modules', path)), `${path} came with the ${name} install`);
  }
  assert.match(await run(dir, 'npx', '--no', '--', 'agate', '--help'), /crucible/);
  await answersEverywhere(dir);
  await writeFile(join(dir, 'hooks.ts'), HOOK);
  const tsc = join(process.cwd(), 'node_modules/.bin/tsc');
  await run(dir, tsc, '--noEmit', '--strict', '--module', 'nodenext', 'hooks.ts');
  console.log(`Installed from ${name}: it answered on ${PLATFORMS.join(', ')}, read files, and its hook types check.`);
}

const root = await mkdtemp(join(tmpdir(), 'agate-install-'));
const pack = async () =>
  join(root, (await run('.', 'npm', 'pack', '--silent', '--pack-destination', root)).trim().split('\n').at(-1));
const results = await Promise.allSettled([
  pack().then((tarball) => tryInstall(root, 'tarball', tarball, 'agate-bot/libs')),
  tryInstall(root, 'git', `git+${pathToFileURL('.')}`, 'agate-bot/dist'),
]);
await rm(root, { recursive: true, force: true });
for (const result of results) if (result.status === 'rejected') throw result.reason;
