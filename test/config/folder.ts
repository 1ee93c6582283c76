import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { catalog } from '../../apps/cli/catalog.js';
import { loadConfig } from '../../libs/config/load.js';
import { OperatorError } from '../../libs/core/errors.js';

/** A working folder that lasts for one test. */
export function folder() {
  const cwd = mkdtempSync(join(tmpdir(), 'agate-config-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));

  function load(files = {}, env = {}) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    return loadConfig({ cwd, env, catalog });
  }

  /** The lines of the refusal, with paths relative to the folder. */
  async function problems(files, env = {}) {
    const error = await load(files, env).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OperatorError);
    return error.message.replaceAll(`${cwd}/`, '').split('\n  ').slice(1);
  }

  return { cwd, load, problems };
}
