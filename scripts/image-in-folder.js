// Follows the Dockerfile without Docker. Each stage is a folder that stands for its root.
import { execFile } from 'node:child_process';
import { cp, lstat, mkdir, readdir, readFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const linesOf = async (file) =>
  (await readFile(file, 'utf8'))
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => line.trim() && !line.startsWith('#'));

const STEPS = (await linesOf('Dockerfile')).map((line) => /^(?<verb>\w+) (?<text>.*)/.exec(line).groups);
const IGNORED = await linesOf('.dockerignore');

/** The major version of Node in the image. */
export const IMAGE_NODE = Number(/^node:(\d+)/.exec(STEPS.findLast(({ verb }) => verb === 'FROM').text)[1]);

/** These say how a container runs, and change no file. */
const SETTINGS = ['USER', 'ENV', 'ENTRYPOINT', 'CMD'];

async function copy(text, root, { folder, workdir }) {
  const [, stage, paths] = /^(?:--from=(\S+) )?(.*)/.exec(text);
  const sources = paths.split(' ');
  const target = sources.pop();
  const destination = join(folder, target.startsWith('/') ? '' : workdir, target);
  for (const source of sources) {
    const from = stage ? join(root, stage, source) : source;
    const isIntoFolder = target.endsWith('/') && (await lstat(from)).isFile();
    await cp(from, isIntoFolder ? join(destination, basename(from)) : destination, {
      recursive: true,
      filter: (path) => !IGNORED.includes(path),
    });
  }
}

/**
 * Gives a function that builds the image under `root`, with a name and build arguments, and returns its folder. As in
 * Docker, a second build reuses the steps before the first ARG. The last stage's RUN steps are left out, since they
 * would change this machine's system.
 */
export function imageBuilder(root, node) {
  let isCached = false;
  return async (name, buildArguments = {}) => {
    const env = { ...process.env, PATH: [dirname(node), process.env.PATH].join(delimiter) };
    let stage;
    for (const { verb, text } of STEPS) {
      if (verb === 'FROM') {
        const alias = / AS (\S+)/.exec(text)?.[1];
        stage = { folder: join(root, alias ?? name), workdir: '/', isLast: !alias };
      } else if (verb === 'WORKDIR') {
        stage.workdir = text;
        await mkdir(join(stage.folder, text), { recursive: true });
      } else if (verb === 'ARG') {
        const [, variable, fallback] = /^(\w+)="(.*)"$/.exec(text);
        env[variable] = buildArguments[variable] ?? fallback;
        isCached = false;
      } else if (verb === 'COPY') {
        if (!isCached) await copy(text, root, stage);
      } else if (verb === 'RUN') {
        const cwd = join(stage.folder, stage.workdir);
        if (!isCached && !stage.isLast) await promisify(execFile)('sh', ['-c', text], { cwd, env });
      } else if (!SETTINGS.includes(verb)) {
        throw new Error(`The Dockerfile has a step that this script cannot follow: ${verb} ${text}`);
      }
    }
    isCached = true;
    return stage.folder;
  };
}

/** The sum of the sizes of the files in a folder. */
export async function megabytesIn(folder) {
  const entries = await Promise.all(
    (await readdir(folder, { recursive: true })).map((path) => lstat(join(folder, path))),
  );
  return Math.round(entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0) / 1e6);
}
