import { z } from 'zod';
import type { MessengerSchema, TokenVariable } from './catalog.js';
import type { MessengerConfig, MessengerSettings } from './config.js';
import { apiRoot, credential, refuse } from './fields.js';
import type { Variables } from './variables.js';

type Values = Record<string, string | undefined>;

export const tokenVariablesOf = ({ tokens }: MessengerSchema): string[] =>
  Object.values(tokens).map(({ variable }) => variable);

/** Completes "Set …" with the variables that would turn one of these messengers on. */
export const tokensToSet = (messengers: readonly MessengerSchema[]): string =>
  messengers.map((messenger) => tokenVariablesOf(messenger).join(' and ')).join(', or ');

/** The input of `messengersSchema`. The tokens are noted as secrets now, so that they are known if the parse fails. */
export const readMessengerVariables = (messengers: readonly MessengerSchema[], variables: Variables): Values =>
  Object.fromEntries(
    messengers.flatMap((messenger) => [
      ...tokenVariablesOf(messenger).map((name) => [name, variables.secret(name)]),
      [messenger.apiRoot.variable, variables.get(messenger.apiRoot.variable)],
    ]),
  );

const tokenSchema = ({ flaw }: TokenVariable): z.ZodType<string | undefined> =>
  credential.superRefine((value, context) => {
    const message = value && flaw?.(value);
    if (message) refuse(context, message);
  });

const fieldsOf = (messenger: MessengerSchema): [string, z.ZodType<string | undefined>][] => [
  ...Object.values(messenger.tokens).map((token): [string, z.ZodType<string | undefined>] => [
    token.variable,
    tokenSchema(token),
  ]),
  [messenger.apiRoot.variable, apiRoot.optional()],
];

function requireAllOrNone({ label, tokens }: MessengerSchema, values: Values, context: z.RefinementCtx): void {
  const given = Object.values(tokens).find(({ variable }) => values[variable]);
  const missing = Object.values(tokens)
    .filter(({ variable }) => !values[variable])
    .map(({ variable, prefix }) => (prefix ? `${variable} (${prefix}…)` : variable));
  if (!given || missing.length === 0) return;
  refuse(context, `${label} also needs ${missing.join(' and ')}. Set all of its tokens, or none.`, [given.variable]);
}

function settingsOf({ tokens, apiRoot: root }: MessengerSchema, values: Values): MessengerSettings | undefined {
  const url = values[root.variable] ?? root.default;
  const settings: MessengerSettings = { apiUrl: root.forSdk?.(url) ?? url };
  for (const [name, { variable }] of Object.entries(tokens)) {
    const value = values[variable];
    if (!value) return undefined;
    settings[name] = value;
  }
  return settings;
}

/** Turns the messengers' variables into the settings of those that are on. */
export const messengersSchema = (messengers: readonly MessengerSchema[]): z.ZodType<MessengerConfig> =>
  z
    .object(Object.fromEntries(messengers.flatMap(fieldsOf)))
    .superRefine(
      (values, context) => {
        for (const messenger of messengers) requireAllOrNone(messenger, values, context);
      },
      { when: () => true },
    )
    .transform((values) => {
      const config: MessengerConfig = {};
      for (const messenger of messengers) {
        const settings = settingsOf(messenger, values);
        if (settings) config[messenger.platform] = settings;
      }
      return config;
    });
