import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { closest } from 'fastest-levenshtein';
import { messageOf, OperatorError } from '../core/errors.js';
import { HOOK_NAMES } from './decisions.js';
import type { LoadedHook } from './hooks.js';

/** The hooks of a promise or of a class's instance are not its own keys, and would silently never run. */
const isPlain = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** Checks a module's default export. A name that is no hook is an error, since its check would silently never run. */
export function hooksIn(file: string, exported: unknown): LoadedHook[] {
  if (!isPlain(exported)) {
    throw new OperatorError(
      `${file}: its default export must be a plain object, as in \`export default { Stop() {} }\`.`,
    );
  }
  return Object.entries(exported).map(([name, hook]: [string, unknown]) => {
    if (!HOOK_NAMES.includes(name)) {
      throw new OperatorError(`${file}: there is no hook ${name}. Did you mean ${closest(name, HOOK_NAMES)}?`);
    }
    if (typeof hook !== 'function') throw new OperatorError(`${file}: ${name} must be a function.`);
    return { name, source: basename(file), call: (event, signal) => hook.call(exported, event, signal) };
  });
}

export async function loadHooks(files: readonly string[]): Promise<LoadedHook[]> {
  const hooks: LoadedHook[] = [];
  for (const file of files) {
    const module: { default?: unknown } = await import(pathToFileURL(file).href).catch((error: unknown) => {
      throw new OperatorError(`${file}: this hook module could not be loaded: ${messageOf(error)}`);
    });
    const stray = HOOK_NAMES.find((name) => name in module);
    if (stray) throw new OperatorError(`${file}: ${stray} is exported by name. Put it in the default export.`);
    hooks.push(...hooksIn(file, module.default));
  }
  return hooks;
}
