// Copies the part of node_modules that the built command runs to runtime/node_modules, for the Dockerfile. The
// arguments name further packages to take, such as a cloud's SDK.
//
// `npm prune` cannot do this. It keeps a development package that is also some package's optional peer, as Prisma's
// command line is, unless it is told to drop all optional packages, which include the native binaries.
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

const OUT = 'runtime';

const UNUSED_FILES = [
  // Source maps, typings and TypeScript sources.
  /\.([cm]?[jt]s|css)\.map$|\.[cm]?ts$/,
  // Prisma has two query compilers for each database. The generated client names the one that it loads.
  /\/@prisma\/client\/runtime\/query_compiler_(?!small_bg\.postgresql\.)/,
  // Agate loads the legacy build of PDF.js, and neither its viewer nor its minified copy.
  /\/pdfjs-dist\/(build|web|legacy\/web|legacy\/build\/.*\.min\.mjs)$/,
];

const LIBC = process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl';

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** The folder in which Node would find a package, when it is imported from `folder`. */
function locate(name, folder) {
  const candidate = join(folder, 'node_modules', name);
  if (existsSync(join(candidate, 'package.json'))) return candidate;
  return folder === '.' ? undefined : locate(name, dirname(folder));
}

/** The folders of these packages and of all that they need. An optional peer is not needed. */
function withDependencies(names, from = '.', found = new Set()) {
  for (const name of names.filter((each) => !each.startsWith('@types/'))) {
    // npm has left out the binaries of other systems and processors. Before version 11, it keeps those of both libcs.
    const folder = locate(name, from);
    if (!folder || found.has(folder)) continue;
    const { libc, dependencies, optionalDependencies, peerDependencies, peerDependenciesMeta } = manifestOf(folder);
    if (libc && !libc.includes(LIBC)) continue;
    const peers = Object.keys(peerDependencies ?? {}).filter((peer) => !peerDependenciesMeta?.[peer]?.optional);
    found.add(folder);
    withDependencies([...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers], folder, found);
  }
  return found;
}

const wanted = [...Object.keys(manifestOf('.').dependencies), ...process.argv.slice(2)];
const missing = wanted.filter((name) => !locate(name, '.'));
if (missing.length > 0) {
  console.error(`Not installed: ${missing.join(', ')}. Name packages from package.json, with spaces between them.`);
  process.exit(1);
}

rmSync(OUT, { recursive: true, force: true });
for (const folder of withDependencies(wanted)) {
  const filter = (path) => path !== join(folder, 'node_modules') && !UNUSED_FILES.some((unused) => unused.test(path));
  cpSync(folder, join(OUT, folder), { recursive: true, filter });
}
