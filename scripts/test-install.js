// Installs Agate from a tarball and from a git URL, with npm running no script, and by the steps of the Dockerfile. Each
// install then has to answer messages. To try only some, name them: `tarball`, `git` or `image`.
// The git install takes the last commit. This needs the npm registry, so it is no part of `npm test`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import sharp from 'sharp';
import { tsImport } from 'tsx/esm/api';
import { sendJson, serve } from '../test/fakes/http.js';
import { startModel } from '../test/fakes/model/server.js';
import { spawnAgate } from '../test/support/agate-process.js';
import { PLATFORMS, startMessenger } from '../test/support/messengers.js';
import { IMAGE_NODE, imageBuilder, megabytesIn } from './image-in-folder.js';

const MANIFEST = JSON.parse(await readFile('package.json', 'utf8'));
const IMAGE_MEGABYTES = 270;
const CLOUD_SDKS = [
  '@anthropic-ai/bedrock-sdk',
  '@anthropic-ai/vertex-sdk',
  'google-auth-library',
  '@anthropic-ai/foundry-sdk',
  '@azure/identity',
];

const PASS = JSON.stringify({ passed: true, misses: [], reflection: '', retryable: false });
const HOOK = `import type { HookModule } from 'agate-bot/hooks';
export default {
  UserPromptSubmit: ({ text }) => ({ action: 'rewrite', text: text + ', through a hook' }),
} satisfies HookModule;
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

/** The judge passes every answer, and the agent opens any PDF that it is sent. */
function respond({ model, messages }) {
  if (model === 'judge') return { text: PASS };
  const path = /Attached: (\S+\.pdf)/.exec(messages.at(-1).text)?.[1];
  return path ? { toolCalls: [{ name: 'read_file', input: { path } }] } : { text: 'checked answer' };
}

/** Each file reaches the model as an image, which only the parser can make of it. */
async function takesFiles({ server, people }, model, bot) {
  for (const [name, data, sign] of [
    ['drawing.pdf', DRAWING, 'Page 1 of 1'],
    ['picture.png', PICTURE, 'picture.png'],
  ]) {
    server.pushMessage({ userId: people.asker, file: { name, data } });
    const shows = ({ text, images }) => text.includes(sign) && images?.length === 1;
    const isShown = () => model.requests.some((request) => request.model === 'main' && request.messages.some(shows));
    assert(await server.waitFor(isShown, 60_000), `The model was not shown ${name}.\n${bot.log()}`);
  }
}

/** Runs a bot in `dir`. Gives all that its model was sent, and its log. */
async function answersEverywhere(dir, { bin, node, hooks = [] }) {
  let traces = 0;
  const collector = await serve((_, response) => {
    traces++;
    sendJson(response, 200, {});
  });
  const chats = await Promise.all(PLATFORMS.map(startMessenger));
  const model = await startModel({ respond });
  const models = { main: 'anthropic/main', judge: 'anthropic/judge' };
  await writeFile(
    join(dir, 'agate.yaml'),
    JSON.stringify({ models, hooks, bindings: chats.map(({ binding }) => binding), console: { port: 0 } }),
  );
  const env = Object.assign(
    {
      ANTHROPIC_API_KEY: 'test-key-not-real',
      ANTHROPIC_BASE_URL: model.url,
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    },
    ...chats.map((chat) => chat.env),
  );
  const bot = spawnAgate(dir, env, ['start'], bin, node);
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
    await Promise.all([model.close(), collector.close(), ...chats.map(({ server }) => server.close())]);
  }
  assert(traces > 0, bot.log());
  return { heard: JSON.stringify(model.requests.map(({ messages }) => messages)), log: bot.log() };
}

/** An estimate reads every shipped scene, and calls no model. */
async function hasScenes(dir, ...agate) {
  const model = await startModel();
  const env = ['ANTHROPIC_API_KEY=test-key', `ANTHROPIC_BASE_URL=${model.url}`];
  const printed = await run(dir, 'env', ...env, ...agate, 'audit', '--estimate').finally(model.close);
  assert.match(printed, /Scenes to play: [1-9]/);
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
  const bin = join(dir, 'node_modules/.bin/agate');
  assert.equal(await run(dir, bin, '--version'), `${MANIFEST.version}\n`);
  for (const guide of ['help-desk', 'on-call', 'community']) {
    assert(existsSync(join(dir, 'node_modules/agate-bot/examples', guide, 'agate.yaml')), `${guide} has no example`);
  }
  await hasScenes(dir, bin);
  await answersEverywhere(dir, { bin });
  await writeFile(join(dir, 'hooks.ts'), HOOK);
  const tsc = join(process.cwd(), 'node_modules/.bin/tsc');
  await run(dir, tsc, '--noEmit', '--strict', '--module', 'nodenext', 'hooks.ts');
  console.log(`Installed from ${name}: it answered on ${PLATFORMS.join(', ')}, read files, and its hook types check.`);
}

/** Imports each package that the built code names, also those of features that are not configured here. */
async function loadsEveryPackage(app, node, extra) {
  const built = (await readdir(join(app, 'dist'), { recursive: true })).filter((path) => path.endsWith('.js'));
  const code = await Promise.all(built.map((path) => readFile(join(app, 'dist', path), 'utf8')));
  const named = [...code.join('\n').matchAll(/(?:^import .* from |import\(|meta\.url\)\()'([@\w][^']*)'/gm)];
  const isCloudSdk = (name) => name in MANIFEST.devDependencies;
  const wanted = new Set([...named.map(([, name]) => name).filter((name) => !isCloudSdk(name)), ...extra]);
  assert(wanted.has('heic-decode'), 'The search for imports no longer finds them.');
  await run(
    app,
    node,
    '-e',
    '(async () => { for (const name of process.argv.slice(1)) await import(name); })()',
    ...wanted,
  );
}

async function tryImage(root) {
  const { installNode } = await tsImport('../test/integrations/programs.ts', import.meta.url);
  const node = await installNode(IMAGE_NODE);
  const build = imageBuilder(root, node);
  const image = await build('image');
  const megabytes = await megabytesIn(image);
  assert(megabytes < IMAGE_MEGABYTES, `The Dockerfile copies ${megabytes} MB.`);

  const bin = join(image, 'app/bin/agate.js');
  const dir = join(image, 'config');
  assert.equal(await run(dir, node, bin, '--version'), `${MANIFEST.version}\n`);
  await hasScenes(dir, node, bin);
  await writeFile(join(dir, 'hooks.ts'), HOOK);
  const { heard, log } = await answersEverywhere(dir, { bin, node, hooks: ['./hooks.ts'] });
  assert.match(heard, /hello, through a hook/);
  assert.doesNotMatch(log, /^\(node:\d+\)/m, 'Node printed a warning.');
  await loadsEveryPackage(join(image, 'app'), node, []);

  const withClouds = await build('image-with-clouds', { SDKS: CLOUD_SDKS.join(' ') });
  await loadsEveryPackage(join(withClouds, 'app'), node, CLOUD_SDKS);
  console.log(
    `The Dockerfile copies ${megabytes} MB, or ${await megabytesIn(withClouds)} MB with every cloud's SDK. On Node ` +
      `${IMAGE_NODE} that answered on ${PLATFORMS.join(', ')}, read files, sent traces and ran a TypeScript hook.`,
  );
}

const pack = async (root) =>
  join(root, (await run('.', 'npm', 'pack', '--silent', '--pack-destination', root)).trim().split('\n').at(-1));

const TRIALS = {
  tarball: async (root) => tryInstall(root, 'tarball', await pack(root), 'agate-bot/libs/core'),
  git: (root) => tryInstall(root, 'git', `git+${pathToFileURL('.')}`, 'agate-bot/dist'),
  image: tryImage,
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TRIALS);
for (const name of names) assert(name in TRIALS, `There is no install named ${name}.`);
const root = await mkdtemp(join(tmpdir(), 'agate-install-'));
const results = await Promise.allSettled(names.map((name) => TRIALS[name](root)));
await rm(root, { recursive: true, force: true });
for (const { status, reason } of results) {
  if (status === 'fulfilled') continue;
  console.error(reason);
  process.exitCode = 1;
}
