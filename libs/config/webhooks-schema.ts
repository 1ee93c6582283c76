import type { z } from 'zod';
import type { Address } from '../core/address.js';
import { agentName } from './bindings-schema.js';
import type { Catalog, MessengerSchema } from './catalog.js';
import { destinationSchema } from './chat-ids.js';
import type { WebhookConfig } from './config.js';
import { credential, refuse, section, text, variableName } from './fields.js';
import { MAX_PROMPT_CHARACTERS } from './schedules-schema.js';
import type { Variables } from './variables.js';

const MIN_SECRET_CHARACTERS = 16;
const POINTER = 'a JSON pointer, such as /groupKey or /labels/alertname';

const HOW_TO_MAKE_A_SECRET = '`openssl rand -hex 32` makes one.';

function secretIn(variables: Variables, name: string, context: z.RefinementCtx): string | undefined {
  const secret = variables.secret(name);
  if (secret === undefined) return undefined;
  const flaw =
    secret.length < MIN_SECRET_CHARACTERS
      ? `A secret needs at least ${MIN_SECRET_CHARACTERS} characters. ${HOW_TO_MAKE_A_SECRET}`
      : credential.safeParse(secret).error?.issues[0]?.message;
  return flaw ? refuse(context, `${name}: ${flaw}`, ['secretEnv']) : secret;
}

const messengerAt = (messengers: Catalog['messengers'], { platform }: Address): MessengerSchema | undefined =>
  messengers.find((each) => each.platform === platform);

export const webhookSchema = (
  agents: readonly string[],
  { messengers }: Catalog,
  variables: Variables,
): z.ZodType<WebhookConfig> =>
  section({
    chat: destinationSchema(messengers)
      .refine(
        (chat) => !chat.thread || !messengerAt(messengers, chat)?.answersInThreads,
        'A webhook opens its own threads. Remove the part from the slash.',
      )
      .describe('The channel or group in which it opens its threads, or a Telegram topic.'),
    agent: agentName(agents).describe('The agent that looks into its alerts.'),
    prompt: text('what to do with each alert')
      .max(MAX_PROMPT_CHARACTERS, `Shorten it to ${MAX_PROMPT_CHARACTERS} characters.`)
      .optional()
      .describe(`What to do with each alert, in up to ${MAX_PROMPT_CHARACTERS} characters. By default, look into it.`),
    secretEnv: variableName('ALERTS_SECRET').describe(
      `The variable that holds its secret, of at least ${MIN_SECRET_CHARACTERS} characters.`,
    ),
    thread: text(POINTER)
      .regex(/^\/([^~]|~[01])*$/, `Write ${POINTER}. It begins with a slash.`)
      .optional()
      .describe('A JSON pointer, such as `/groupKey`. Deliveries with the same value there share a thread.'),
  }).transform((webhook, context) => ({
    ...webhook,
    dm: messengerAt(messengers, webhook.chat)?.ids.dmChat?.test(webhook.chat.chat) ?? false,
    secret: secretIn(variables, webhook.secretEnv, context),
  }));

/** What to tell the operator of a webhook that has no secret. */
export const secretMissing = ({ secretEnv }: WebhookConfig): string =>
  `${secretEnv} is not set, so no delivery can be taken. Set it to a secret in .env or the environment. ${HOW_TO_MAKE_A_SECRET}`;
