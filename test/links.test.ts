import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, matchesGlob } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { toString as textOf } from 'mdast-util-to-string';
import { gfm } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';

const read = (path) => readFileSync(path, 'utf8');

const filesIn = (folder) =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return ['node_modules', '.agate', '.git'].includes(entry.name) ? [] : filesIn(path);
    return entry.isFile() ? [path] : [];
  });

const MANUAL = filesIn('docs').filter((path) => path.endsWith('.md'));
const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...MANUAL,
  ...filesIn('examples').filter((path) => path.endsWith('/README.md')),
];
const SOURCES = [
  ...['apps', 'libs', 'bin', 'scripts', 'bench', 'prisma', 'examples', 'deploy'].flatMap(filesIn),
  ...['.env.example', 'Dockerfile', 'docker-compose.yml'],
];

const descendantsOf = (node) => (node.children ?? []).flatMap((child) => [child, ...descendantsOf(child)]);

const parsed = new Map();

function nodesOf(page) {
  const options = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };
  if (!parsed.has(page)) parsed.set(page, descendantsOf(fromMarkdown(read(page), options)));
  return parsed.get(page);
}

/** As GitHub makes them, with a number after a heading that is repeated. */
const anchorsOf = (page) =>
  nodesOf(page)
    .filter(({ type }) => type === 'heading')
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    )
    .map((slug, index, slugs) => {
      const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
      return earlier > 0 ? `${slug}-${earlier}` : slug;
    });

/** A page's relative links and images, with their paths from the root of the repository. */
const linksOf = (page) =>
  nodesOf(page)
    .filter(({ url }) => url !== undefined && !URL.canParse(url))
    .map(({ url, position }) => {
      const [path, anchor] = url.split('#').map(decodeURIComponent);
      return { place: `${page}:${position.start.line}: ${url}`, path: path ? join(dirname(page), path) : page, anchor };
    });

/** A `docs/` that ends a longer path, as in another project's URL, is not the manual. */
const mentionsIn = (file) =>
  [...read(file).matchAll(/(?<![\w-]\/?)(docs\/[\w-]+\.md)(?:#([\w-]+))?/g)].map(([mention, path, anchor]) => ({
    place: `${file}: ${mention}`,
    path,
    anchor,
  }));

const isSound = ({ path, anchor }) =>
  existsSync(path) && (!anchor || !path.endsWith('.md') || anchorsOf(path).includes(anchor));

function expectSound(links) {
  expect(links).not.toEqual([]);
  expect(links.filter((link) => !isSound(link)).map(({ place }) => place)).toEqual([]);
}

test('every relative link and anchor in the manual leads somewhere', () => {
  expectSound(PAGES.flatMap(linksOf));
});

test('every page that source, examples and deployment files mention exists', () => {
  expectSound(SOURCES.flatMap(mentionsIn));
});

test('every source file that the manual names exists', () => {
  const named = PAGES.flatMap((page) =>
    nodesOf(page)
      .filter(({ type, value }) => type === 'inlineCode' && /^(apps|libs|test|bench)\/[\w./-]+$/.test(value))
      .map(({ value }) => ({ place: `${page}: ${value}`, path: value })),
  );
  expectSound(named);
});

const PACKED = ['README.md', ...JSON.parse(read('package.json')).files];

/** A built package leaves out the TypeScript, as scripts/bundle.js arranges. */
const isShipped = (file) =>
  !/^(apps|libs)\/.*\.ts$/.test(file) &&
  PACKED.some((entry) => matchesGlob(file, entry) || file.startsWith(`${entry}/`));

test('every relative link in a page of the package leads to a file of the package', () => {
  const links = PAGES.filter(isShipped).flatMap(linksOf);
  const dead = links.filter(({ path }) => !(statSync(path).isDirectory() ? filesIn(path) : [path]).some(isShipped));
  expect(links).not.toEqual([]);
  expect(dead.map(({ place }) => place)).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const linked = linksOf('README.md').map(({ path }) => path);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});
