import type { z } from 'zod';
import { MESSENGERS } from '../../../libs/channels/messengers.js';
import type { Config } from '../../../libs/config/config.js';
import { environmentSchema, readSettings } from '../../../libs/config/environment-schema.js';
import { messengersSchema, readMessengerVariables } from '../../../libs/config/messengers-schema.js';
import { builtInProviders } from '../../../libs/config/providers-schema.js';
import { variablesOf } from '../../../libs/config/variables.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import { type Finding, failed, isFailure } from '../../../libs/core/finding.js';
import { redactor } from '../../../libs/core/secrets.js';
import type { Wizard } from './context.js';

export type Values = Record<string, string>;
export type Settings = Pick<Config, 'messengers' | 'providers' | 'modelInfo'>;

function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  if (error) throw new OperatorError(error.issues.map(({ path, message }) => `${path.join()}: ${message}`).join('\n'));
  return data;
}

/** What Agate would make of these variables alone. */
export function settingsOf(values: Values): Settings {
  const variables = variablesOf(values, '', '');
  const { baseUrls } = parse(environmentSchema('.'), readSettings(variables));
  const messengers = parse(messengersSchema(MESSENGERS), readMessengerVariables(MESSENGERS, variables));
  return { messengers, providers: builtInProviders(baseUrls, variables), modelInfo: {} };
}

export interface Credential {
  variable: string;
  question: string;
  /** The other variables that its check depends on. */
  beside: Values;
  check(settings: Settings, value: string): Promise<Finding[]>;
}

async function findingsOn(value: string, { variable, beside, check }: Credential, wizard: Wizard): Promise<Finding[]> {
  try {
    const settings = settingsOf({ ...beside, [variable]: value });
    const redact = redactor([value]);
    const findings = wizard.flags.offline ? [] : await check(settings, value);
    return findings.map((finding) => ({ ...finding, message: redact(finding.message) }));
  } catch (error) {
    return [failed('Not usable', messageOf(error))];
  }
}

/** People paste a whole line of some other `.env`, or the quotes around a value. */
const bare = (pasted: string): string =>
  pasted
    .trim()
    .replace(/^(export\s+)?[A-Z_]+_(KEY|TOKEN)\s*=\s*/, '')
    .replace(/^(["'])(.*)\1$/, '$2');

/** A key or token that works: the one that is set already, or else one that is asked for. */
export async function obtain(credential: Credential, wizard: Wizard): Promise<string> {
  const { variable, question } = credential;
  const { dialogue, variables } = wizard;
  const ask = async (): Promise<string> => bare(await dialogue.secret(question, `Set ${variable}.`));
  const known = variables.get(variable);
  if (known) dialogue.say(`Using ${variable}, which is set already.`);
  let value = known ?? (await ask());
  for (;;) {
    const findings = await findingsOn(value, credential, wizard);
    for (const finding of findings) dialogue.report(finding);
    if (!findings.some(isFailure)) return value;
    if (!dialogue.canAsk) throw new OperatorError(`${variable} failed its check. No file was written.`);
    const choices = [
      { value: 'other', label: 'Enter another' },
      { value: 'again', label: 'Check the same one again' },
    ];
    if ((await dialogue.choose('What now?', choices, '')) === 'other') value = await ask();
  }
}

/** An API root goes into `.env` with its key, or a later start would send that key to the usual address. */
export function rootIn({ variables }: Wizard, variable: string): Values {
  const root = variables.get(variable);
  return root ? { [variable]: root } : {};
}
