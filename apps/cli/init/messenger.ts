import type { MessengerDefinition } from '../../../libs/channels/definition.js';
import { MESSENGERS, messengerOf } from '../../../libs/channels/messengers.js';
import type { MessengerSettings } from '../../../libs/config/config.js';
import { tokenVariablesOf } from '../../../libs/config/messengers-schema.js';
import type { Platform } from '../../../libs/core/address.js';
import type { Finding } from '../../../libs/core/finding.js';
import type { Wizard } from './context.js';
import { obtain, rootIn, type Settings, settingsOf, type Values } from './credentials.js';

/** The messenger that was chosen, with tokens that have passed their checks. */
export interface Messenger {
  definition: MessengerDefinition;
  settings: MessengerSettings;
  /** The variables to write to `.env`. */
  values: Values;
}

const hasTokens = (messenger: MessengerDefinition, { variables }: Wizard): boolean =>
  tokenVariablesOf(messenger).every((variable) => variables.get(variable));

async function choosePlatform(wizard: Wizard): Promise<Platform> {
  const { flags, dialogue } = wizard;
  const [only, ...others] = MESSENGERS.filter((messenger) => hasTokens(messenger, wizard));
  const evident = flags.messenger ?? (!dialogue.canAsk && others.length === 0 ? only?.platform : undefined);
  const choices = MESSENGERS.map(({ platform, label }) => ({ value: platform, label }));
  const instead = `Pass --messenger: ${choices.map(({ value }) => value).join(', ')}.`;
  return evident ?? dialogue.choose('Where will it live?', choices, instead);
}

function settingsFor({ platform }: MessengerDefinition, { messengers }: Settings): MessengerSettings {
  const settings = messengers[platform];
  if (!settings) throw new Error(`${platform} has no token`);
  return settings;
}

export async function setUpMessenger(wizard: Wizard): Promise<Messenger> {
  const definition = messengerOf(await choosePlatform(wizard));
  if (!hasTokens(definition, wizard)) await definition.guide.introduce(wizard.dialogue);

  const tokens = Object.values(definition.tokens);
  // A messenger's tokens are only valid together, yet each is checked as soon as it is entered.
  const placeholders = Object.fromEntries(tokens.map(({ variable, prefix = 'placeholder' }) => [variable, prefix]));
  const values = rootIn(wizard, definition.apiRoot.variable);
  for (const { variable, question } of tokens) {
    const check = async (settings: Settings): Promise<Finding[]> =>
      (await definition.probe(settingsFor(definition, settings))).tokens[variable]?.() ?? [];
    values[variable] = await obtain({ variable, question, beside: { ...placeholders, ...values }, check }, wizard);
  }
  return { definition, settings: settingsFor(definition, settingsOf(values)), values };
}
