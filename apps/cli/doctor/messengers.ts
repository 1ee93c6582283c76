import { type ChatUse, openProbe, subjectOf } from '../../../libs/channels/probe.js';
import type { Config } from '../../../libs/config/config.js';
import { type Address, addressKey, PLATFORMS, type Platform } from '../../../libs/core/address.js';
import { type Finding, failed, isFailure, warning } from '../../../libs/core/finding.js';

const TOKENS: Record<Platform, string> = {
  slack: 'SLACK_BOT_TOKEN and SLACK_APP_TOKEN',
  discord: 'DISCORD_BOT_TOKEN',
  telegram: 'TELEGRAM_BOT_TOKEN',
};

interface UsedChat {
  address: Address;
  use: ChatUse;
}

function chatsOf({ bindings, review, schedules, agents }: Config): UsedChat[] {
  const desks = [review.desk, ...bindings.map((binding) => binding.review)].flatMap((desk) => desk ?? []);
  const all = [
    ...bindings.map(({ platform, chat }): UsedChat => ({ address: { platform, chat }, use: 'bound' })),
    ...desks.map(({ chat }): UsedChat => ({ address: chat, use: 'review' })),
    ...Object.values(schedules).map(({ chat }): UsedChat => ({ address: chat, use: 'schedule' })),
    ...Object.values(agents).flatMap(({ sendTo }) => sendTo.map((address): UsedChat => ({ address, use: 'sendTo' }))),
  ];
  return [...new Map(all.map((each) => [`${each.use} ${addressKey(each.address)}`, each])).values()];
}

async function checkPlatform(platform: Platform, config: Config): Promise<Finding[]> {
  const chats = chatsOf(config).filter(({ address }) => address.platform === platform);
  const probe = await openProbe(platform, config.messengers);
  if (!probe) {
    const fix = `That messenger is off. Set ${TOKENS[platform]}, or remove the chat from the configuration.`;
    return chats.map(({ address, use }) => failed(subjectOf(address, use), fix));
  }
  const findings = (await Promise.all(Object.values(probe.tokens).map((check) => check()))).flat();
  // Each chat would only repeat what is wrong with the token.
  if (findings.some(isFailure)) return findings;
  if (!chats.some(({ use }) => use === 'bound' || use === 'review')) {
    const fix = `Nobody is heard on ${platform}. Send the bot a DM, and list the id in its reply under bindings.`;
    findings.push(warning('bindings', fix));
  }
  // One at a time, to stay clear of the rate limits that a running bot shares.
  for (const { address, use } of chats) if (address.chat !== 'dm') findings.push(await probe.chat(address, use));
  return findings;
}

export async function checkMessengers(config: Config): Promise<Finding[]> {
  if (PLATFORMS.every((platform) => !config.messengers[platform])) {
    return [
      failed('messengers', `None has a token. Run \`agate init\`, or set ${Object.values(TOKENS).join(', or ')}.`),
    ];
  }
  return (await Promise.all(PLATFORMS.map((platform) => checkPlatform(platform, config)))).flat();
}
