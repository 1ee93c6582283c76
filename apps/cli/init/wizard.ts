import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadNetwork } from '../../../libs/config/load.js';
import { configError } from '../../../libs/config/problems.js';
import { variablesOf } from '../../../libs/config/variables.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { ok, warning } from '../../../libs/core/finding.js';
import { useNetwork } from '../../../libs/core/network/network.js';
import { checkAudienceFlags, setUpAudience } from './audience.js';
import type { Wizard } from './context.js';
import { askForDocuments, documentsByFlag } from './documents.js';
import { conflictsIn, textIfPresent, writeFiles } from './files.js';
import { setUpMessenger } from './messenger.js';
import { setUpProvider } from './provider.js';

async function askToReplace(what: string, { flags, dialogue }: Wizard): Promise<void> {
  if (flags.force || (await dialogue.confirm(`Replace ${what}?`, false))) return;
  throw new OperatorError(`Kept ${what}, and wrote no file. To replace that, pass --force.`);
}

/** Asks, checks, and only then writes, so that stopping at any question leaves the folder as it was. */
export async function runWizard(given: Omit<Wizard, 'variables'>): Promise<void> {
  const { cwd, env, dialogue } = given;
  const envFile = resolve(cwd, '.env');
  const envText = await textIfPresent(envFile);
  const variables = variablesOf(env, envFile, envText);
  if (variables.problems.length > 0) throw configError(variables.problems, []);
  await useNetwork(await loadNetwork(cwd, variables));
  const wizard = { ...given, variables };
  checkAudienceFlags(wizard);
  const configFile = resolve(cwd, variables.get('AGATE_CONFIG') ?? 'agate.yaml');
  const givenDocuments = await documentsByFlag(configFile, wizard);
  if (existsSync(configFile)) await askToReplace(configFile, wizard);

  const { model, server, values: keys } = await setUpProvider(wizard);
  const messenger = await setUpMessenger(wizard);
  const values = { ...keys, ...messenger.values };
  const conflicts = conflictsIn(envText, values);
  if (conflicts.length > 0) await askToReplace(`${conflicts.join(' and ')} in .env`, wizard);
  const audience = await setUpAudience(messenger, wizard);
  const documents = givenDocuments ?? (await askForDocuments(configFile, wizard));

  const written = await writeFiles(
    cwd,
    configFile,
    { model, server, platform: messenger.definition.platform, audience, documents },
    values,
  );
  dialogue.report(ok('Written', written.join(', ')));
  for (const [name, value] of Object.entries(values)) {
    if ((env[name]?.trim() ?? value) === value) continue;
    dialogue.report(warning(name, `The environment has another value, which wins over .env. Run \`unset ${name}\`.`));
  }
}
