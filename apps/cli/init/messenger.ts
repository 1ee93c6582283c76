import { openProbe } from '../../../libs/channels/probe.js';
import type { MessengerConfig } from '../../../libs/config/config.js';
import type { Platform } from '../../../libs/core/address.js';
import type { Finding } from '../../../libs/core/finding.js';
import { obtain, rootIn, type Settings, settingsOf, type Values } from './credentials.js';
import { GUIDES } from './guides.js';
import type { Wizard } from './wizard.js';

const QUICKEST_FIRST: Platform[] = ['telegram', 'slack', 'discord'];

/** Slack's two tokens are only valid together, yet each is checked as soon as it is entered. */
const NOT_YET_ENTERED: Partial<Record<Platform, Values>> = { slack: { SLACK_BOT_TOKEN: 'xoxb-' } };

export interface Messenger {
  platform: Platform;
  /** Holds this messenger alone. */
  config: MessengerConfig;
  values: Values;
}

const hasTokens = (platform: Platform, { variables }: Wizard): boolean =>
  Object.keys(GUIDES[platform].tokens).every((variable) => variables.get(variable));

async function choosePlatform(wizard: Wizard): Promise<Platform> {
  const { flags, dialogue } = wizard;
  const [only, ...others] = QUICKEST_FIRST.filter((platform) => hasTokens(platform, wizard));
  const evident = flags.messenger ?? (!dialogue.canAsk && others.length === 0 ? only : undefined);
  const choices = QUICKEST_FIRST.map((value) => ({ value, label: GUIDES[value].label }));
  return evident ?? dialogue.choose('Where will it live?', choices, `Pass --messenger: ${QUICKEST_FIRST.join(', ')}.`);
}

export async function setUpMessenger(wizard: Wizard): Promise<Messenger> {
  const platform = await choosePlatform(wizard);
  const guide = GUIDES[platform];
  if (!hasTokens(platform, wizard)) await guide.introduce(wizard.dialogue);

  const values = rootIn(wizard, `${platform.toUpperCase()}_API_URL`);
  for (const [variable, question] of Object.entries(guide.tokens)) {
    const check = async ({ messengers }: Settings): Promise<Finding[]> =>
      (await openProbe(platform, messengers))?.tokens[variable]?.() ?? [];
    const beside = { ...NOT_YET_ENTERED[platform], ...values };
    values[variable] = await obtain({ variable, question, beside, check }, wizard);
  }
  return { platform, config: settingsOf(values).messengers, values };
}
