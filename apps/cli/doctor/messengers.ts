import type { MessengerDefinition } from '../../../libs/channels/definition.js';
import { MESSENGERS } from '../../../libs/channels/messengers.js';
import { type ChatUse, subjectOf } from '../../../libs/channels/probe.js';
import { chatOf } from '../../../libs/config/bindings.js';
import type { Config } from '../../../libs/config/config.js';
import { groupIdsOn, MEMBERS } from '../../../libs/config/groups.js';
import { tokensToSet } from '../../../libs/config/messengers-schema.js';
import { type Address, addressKey, type Platform } from '../../../libs/core/address.js';
import { type Finding, failed, isFailure, warning } from '../../../libs/core/finding.js';
import { checkPassage } from '../../../libs/core/network/probe.js';

interface UsedChat {
  address: Address;
  use: ChatUse;
}

function chatsOf({ bindings, review, schedules, webhooks, agents }: Config): UsedChat[] {
  const desks = [review.desk, ...bindings.map((binding) => binding.review)].flatMap((desk) => desk ?? []);
  const all = [
    ...bindings.map(({ platform, chat }): UsedChat => ({ address: { platform, chat }, use: 'bound' })),
    ...desks.map(({ chat }): UsedChat => ({ address: chat, use: 'review' })),
    ...Object.values(schedules).map(({ chat }): UsedChat => ({ address: chat, use: 'schedule' })),
    ...Object.values(webhooks).map(({ chat }): UsedChat => ({ address: chat, use: 'webhook' })),
    ...Object.values(agents).flatMap(({ sendTo }) => sendTo.map((address): UsedChat => ({ address, use: 'sendTo' }))),
  ];
  return [...new Map(all.map((each) => [`${each.use} ${addressKey(each.address)}`, each])).values()];
}

const GUESTS = `"*" also admits guests, and people of other organisations in a shared channel. Write users: ${MEMBERS} to leave them out.`;

function openToGuests({ bindings }: Config, platform: Platform): Finding[] {
  const open = bindings.filter((binding) => binding.platform === platform && binding.users === '*');
  return [...new Set(open.map(chatOf))].map((chat) => warning(`users of ${chat}`, GUESTS));
}

async function checkMessenger(messenger: MessengerDefinition, config: Config): Promise<Finding[]> {
  const { platform } = messenger;
  const chats = chatsOf(config).filter(({ address }) => address.platform === platform);
  const settings = config.messengers[platform];
  if (!settings) {
    const fix = `That messenger is off. Set ${tokensToSet([messenger])}, or remove the chat from the configuration.`;
    return chats.map(({ address, use }) => failed(subjectOf(address, use), fix));
  }
  const probe = await messenger.probe(settings);
  const findings = (await Promise.all(Object.values(probe.tokens).map((check) => check()))).flat();
  // Each chat would only repeat what is wrong with the token.
  if (findings.some(isFailure)) {
    const isPlain = settings.apiUrl.startsWith('http:');
    return isPlain ? [...findings, ...(await checkPassage(`way to ${platform}`, settings.apiUrl))] : findings;
  }
  if (!chats.some(({ use }) => use === 'bound' || use === 'review')) {
    const fix = `Nobody is heard on ${platform}. Send the bot a DM, and list the id in its reply under bindings.`;
    findings.push(warning('bindings', fix));
  }
  // One at a time, to stay clear of the rate limits that a running bot shares.
  for (const { address, use } of chats) if (address.chat !== 'dm') findings.push(await probe.chat(address, use));
  for (const id of groupIdsOn(config, platform)) if (probe.group) findings.push(await probe.group(id));
  if (messenger.hasGuests) findings.push(...openToGuests(config, platform));
  const bots = config.bindings.flatMap((binding) => (binding.platform === platform ? binding.bots : []));
  if (bots.length > 0) findings.push(...(probe.bots?.(bots) ?? []));
  return findings;
}

export async function checkMessengers(config: Config): Promise<Finding[]> {
  if (Object.keys(config.messengers).length === 0) {
    return [failed('messengers', `None has a token. Run \`agate init\`, or set ${tokensToSet(MESSENGERS)}.`)];
  }
  return (await Promise.all(MESSENGERS.map((messenger) => checkMessenger(messenger, config)))).flat();
}
