import type { Asker } from '../core/address.js';
import { memoized } from '../core/memo.js';
import { principalOf } from '../core/principal.js';
import type { Binding, Config, Desk, WebhookConfig } from './config.js';
import { asTheyWere, isListed } from './groups.js';

/** What decides who is heard. */
export type Hearing = Pick<Config, 'bindings' | 'memberships'>;
/** What decides that, and who reviews. */
export type Desks = Hearing & Pick<Config, 'review'>;

/**
 * It is undefined if that depends on a membership that is not known. A webhook is heard because the config names it.
 * Its chat's binding only gives it a desk and a way of delivery.
 */
function covers({ memberships }: Hearing, binding: Binding, asker: Asker): boolean | undefined {
  const { platform, users, except = [], bots } = binding;
  const principal = principalOf(asker);
  if (principal.kind === 'bot') return bots.includes(principal.id);
  if (principal.kind === 'webhook') return true;
  // The operator is in no group.
  if (principal.kind === 'operator') return users === '*';
  const isUser = users === '*' || isListed(memberships, users, platform, principal.id);
  const isBarred = isListed(memberships, except, platform, principal.id);
  if (isUser === false || isBarred) return false;
  return isUser && isBarred === false ? true : undefined;
}

/** Where each chat's bindings stand in their list. */
const positionsByChat = memoized((bindings: readonly Binding[]): Map<string, number[]> => {
  const positions = new Map<string, number[]>();
  for (const [position, chat] of bindings.map(chatOf).entries())
    positions.set(chat, [...(positions.get(chat) ?? []), position]);
  return positions;
});

/** The bindings of a chat, whomever they cover, in the config's order. */
export function bindingsAt(
  { bindings }: Pick<Config, 'bindings'>,
  { address: { platform, chat }, dm, formerChat }: Omit<Asker, 'person'>,
): Binding[] {
  const ids = [chat, formerChat].filter((id) => id !== undefined && id !== 'dm');
  return [...new Set(dm ? [...ids, 'dm'] : ids)]
    .flatMap((id) => positionsByChat(bindings).get(`${platform}:${id}`) ?? [])
    .sort((a, b) => a - b)
    .flatMap((position) => bindings[position] ?? []);
}

/**
 * The first binding that covers this sender in this chat, or `undefined` for none. While a membership is not known,
 * there are several that it could be, and all of them are given.
 */
export function possibleBindings(config: Hearing, asker: Asker): (Binding | undefined)[] {
  const possible: Binding[] = [];
  for (const binding of bindingsAt(config, asker)) {
    const isCovered = covers(config, binding, asker);
    if (isCovered) return [...possible, binding];
    if (isCovered === undefined) possible.push(binding);
  }
  return [...possible, undefined];
}

/** Whether this sender's binding depends on a membership that is not known. */
export const isUndecided = (config: Hearing, asker: Asker): boolean => possibleBindings(config, asker).length > 1;

/** The sender's binding. Without one, or while it is undecided, they are not heard. */
export function bindingOf(config: Hearing, asker: Asker): Binding | undefined {
  const [binding, ...others] = possibleBindings(config, asker);
  return others.length === 0 ? binding : undefined;
}

/** The settings of the webhook that this sender is, if it is one and the config still has it. */
export function webhookOf({ webhooks }: Pick<Config, 'webhooks'>, asker: Asker): WebhookConfig | undefined {
  const principal = principalOf(asker);
  return principal.kind === 'webhook' ? webhooks[principal.name] : undefined;
}

/** The agent that answers this sender, if any does. */
export const agentOf = (config: Hearing & Pick<Config, 'webhooks'>, asker: Asker): string | undefined =>
  (principalOf(asker).kind === 'webhook' ? webhookOf : bindingOf)(config, asker)?.agent;

/** Someone who leaves a group must not take their earlier turns with them, to reviewers who were never meant to read them. */
const bindingsForReview = ({ bindings, memberships }: Hearing, asker: Asker): (Binding | undefined)[] =>
  possibleBindings({ bindings, memberships: asTheyWere(memberships, asker) }, asker);

/** The desk of each binding that the asker may have had. What is asked at a terminal is decided there. */
export const possibleDesks = (config: Desks, asker: Asker): (Desk | undefined)[] =>
  asker.address.platform === 'local'
    ? [undefined]
    : bindingsForReview(config, asker).map((binding) => binding?.review ?? config.review.desk);

/** Where this person's reviews go. They go to no chat while it could be either of two. */
export function deskOf(config: Desks, asker: Asker): Desk | undefined {
  const [desk, ...others] = possibleDesks(config, asker);
  return others.every((other) => other === desk) ? desk : undefined;
}

/** Whether this person, if they are a reviewer, may allow their own calls and release their own answers. */
export const maySelfApprove = (config: Desks, asker: Asker): boolean =>
  bindingsForReview(config, asker).every((binding) => binding?.review?.selfApprove ?? config.review.selfApprove);

/** A binding's chat as the config writes it, such as `slack:C0123` or `slack:dm`. */
export const chatOf = ({ platform, chat }: Binding): string => `${platform}:${chat}`;

/** A binding is named by its chat. Where several share one, they are numbered in the config's order, as in `slack:dm#2`. */
export const namesOf = (bindings: readonly Binding[]): string[] =>
  bindings.map(chatOf).map((chat, position) => {
    const positions = positionsByChat(bindings).get(chat) ?? [];
    return positions.length > 1 ? `${chat}#${positions.indexOf(position) + 1}` : chat;
  });
