import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';

// Agate runs from dist/ once it is built, and from its TypeScript in tests and where npm ran no script to build it.

const IS_SOURCE = new URL(import.meta.url).pathname.endsWith('.ts');

/** The folder that holds the running `apps/` and `libs/`. */
export const CODE_ROOT: string = fileURLToPath(new URL('../..', import.meta.url));

/** A file that the build leaves where it is, by its path in the package. */
export const packageFile = (path: string): string =>
  fileURLToPath(new URL(`${IS_SOURCE ? '../..' : '../../..'}/${path}`, import.meta.url));

/** Agate's version, as its package.json gives it. */
export const packageVersion = (): string => JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;

/** What Node needs in order to run one of Agate's modules, named without its extension, as a process of its own. */
export function childModule(name: string): { path: string; execArgv: string[] } {
  if (!IS_SOURCE) return { path: `${CODE_ROOT}${name}.js`, execArgv: [] };
  const loader = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
  return { path: `${CODE_ROOT}${name}.ts`, execArgv: ['--import', loader] };
}
