// Bundles the compiled command into dist/bin/. Node loads modules one file at a time, and without this that is most
// of a start. Only the packages that every start needs are inlined; the others stay ordinary, lazily loaded imports.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, relative, resolve } from 'node:path';
import { build } from 'esbuild';

const OUT = resolve('dist/bin');
// Not grammY, which loads a deprecated part of Node. Node keeps quiet about that only inside node_modules.
const INLINED =
  /^(@anthropic-ai\/sdk|@hono\/|@prisma\/(adapter-pg|client\/runtime\/client)|bullmq|commander|cron-parser|dotenv|hono|lru-cache|luxon|mdast-|micromark-|openai|pg$|pino$|prom-client|string-width|yaml|zod)/;

const isOurs = (path) => !path.includes('/node_modules/', process.cwd().length);

const ownCode = {
  name: 'agate',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
      isOurs(importer) && !INLINED.test(path) ? { external: true } : undefined,
    );
    bundler.onLoad({ filter: /\.js$/ }, async ({ path }) => {
      if (!isOurs(path)) return undefined;
      const here = `new URL(${JSON.stringify(relative(OUT, path))}, import.meta.url).href`;
      const contents = (await readFile(path, 'utf8'))
        // A module that finds files beside itself goes on finding them there.
        .replaceAll('import.meta.url', here)
        // Only in this form can esbuild leave out the parts of zod that are not used, such as its other languages.
        .replace("import { z } from 'zod'", "import * as z from 'zod'");
      return { contents };
    });
  },
};

/** Inlined code ships with its licence. */
async function licencesOf(inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].map(async (folder) => {
    const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), 'utf8') : ''}`;
  });
  return (await Promise.all(notices)).join('\n\n');
}

await rm(OUT, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { agate: './dist/apps/cli/main.js' },
  outdir: OUT,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['ioredis', 'pg-native', 'msgpackr-extract'],
  // The build that cron-parser requires, so that there is one copy.
  alias: { luxon: createRequire(import.meta.url).resolve('luxon') },
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  minifyWhitespace: true,
  lineLimit: 400,
  legalComments: 'none',
  metafile: true,
  plugins: [ownCode],
  logLevel: 'warning',
});
await writeFile(join(OUT, 'LICENSES.txt'), await licencesOf(Object.keys(metafile.inputs)));

// A package that is packed with no build holds the source, which bin/agate.js then runs. A built one needs none.
for (const folder of ['apps', 'libs']) await writeFile(join(folder, '.npmignore'), '*.ts\n');
