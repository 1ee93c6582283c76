// All that a seed decides: who says what and when, and which fault strikes when. The rest is the machine's timing.
import { range, shuffler, sort } from 'd3-array';
import { randomLcg } from 'd3-random';
import { PLATFORMS } from '../../test/support/messengers.js';
import { FAULT_NAMES, RUSHES, SPACING_MS } from './faults.js';
import { KINDS } from './kinds.js';

const MESSAGES_PER_SCHEDULE = 20;
const MESSAGES_PER_WEBHOOK = 20;
const ALERTS_PER_WEBHOOK = 3;
const MOST_PER_CONVERSATION = 7;
/** How many people ask in a conversation. Where it is more than one, a bystander also tries to end their work. */
const CROWDS = [1, 2, 2, 3];
const COMMANDS = ['!stop', '!stop', '!new'];
/** Soon enough after a message to find its turn at work. */
const COMMAND_AFTER_MS = 100;
/** Some follow-ups come before the answer, and share a turn. */
const GAPS_MS = [20, 300, 2000, 6000];
/** How many slow turns are at work when a killer comes. */
const NEIGHBOURS = 6;

/** Deals from a shuffled deck, and then from the next, so that even a short run has every kind. */
function dealer(deck, random) {
  const hand = [];
  return () => {
    if (hand.length === 0) hand.push(...shuffler(random)([...deck]));
    return hand.pop();
  };
}

/** Passes over a fault that is dealt too soon after the last of its kind, unless all of them would be too soon. */
function faultDealer(names, random) {
  const next = dealer(names, random);
  const notBefore = {};
  return (atMs) => {
    const isTooSoon = (name) => atMs < notBefore[name];
    let kind = next();
    while (isTooSoon(kind) && !names.every(isTooSoon)) kind = next();
    notBefore[kind] = atMs + (SPACING_MS[kind] ?? 0);
    return kind;
  };
}

const kindDealer = (isWanted, random) =>
  dealer(
    Object.entries(KINDS).flatMap(([kind, traits]) => Array(isWanted(traits) ? traits.share : 0).fill(kind)),
    random,
  );

/** Alerts, and the messages of rushes and killers, come on top of `messages`. `only` names the faults to deal from. */
export function planFor({ seed, messages: messageCount, faults: faultCount, killers, seconds, only = FAULT_NAMES }) {
  const random = randomLcg(seed);
  const spanMs = seconds * 1000;
  const nextKind = kindDealer(() => true, random);
  const nextScheduled = kindDealer(({ followedBy }) => !followedBy, random);
  const nextAlert = kindDealer(({ alerts }) => alerts, random);
  const nextGap = dealer(GAPS_MS, random);
  const nextCrowd = dealer(CROWDS, random);
  const nextCommand = dealer(COMMANDS, random);
  const nextFault = faultDealer(only, random);

  const messages = [];
  const commands = [];
  let conversations = 0;
  function newConversation(isShared) {
    const conversation = conversations++;
    return { platform: PLATFORMS[conversation % PLATFORMS.length], conversation, isShared };
  }
  const say = (kind, where, person, atMs) => messages.push({ id: `m${messages.length}`, kind, ...where, person, atMs });
  function rush({ kind, count }, atMs) {
    for (const index of range(count)) say(kind, newConversation(false), index % 4, atMs);
  }

  while (messages.length < messageCount) {
    const length = Math.min(1 + Math.floor(random() * MOST_PER_CONVERSATION), messageCount - messages.length);
    const crowd = nextCrowd();
    const where = newConversation(crowd > 1);
    const interrupted = Math.floor(random() * length);
    let atMs = (spanMs * messages.length) / messageCount;
    for (const position of range(length)) {
      const person = Math.floor(random() * crowd);
      const kind = nextKind();
      say(kind, where, person, atMs);
      if (where.isShared && position === interrupted) {
        commands.push({ text: nextCommand(), ...where, person: crowd, atMs: atMs + COMMAND_AFTER_MS });
      }
      atMs = Math.min(spanMs, atMs + nextGap());
      if (KINDS[kind].followedBy) say(KINDS[kind].followedBy, where, person, atMs);
    }
  }
  const webhooks = Math.ceil(messageCount / MESSAGES_PER_WEBHOOK);
  for (const index of range(webhooks)) {
    const where = { ...newConversation(true), webhook: `alerts-${index}` };
    let atMs = (spanMs * index) / webhooks;
    for (const _ of range(ALERTS_PER_WEBHOOK)) {
      say(nextAlert(), where, 0, atMs);
      atMs = Math.min(spanMs, atMs + nextGap());
    }
  }
  const faults = range(faultCount).map((index) => {
    const atMs = (spanMs * (index + random())) / faultCount;
    return { kind: nextFault(atMs), atMs, dice: [random(), random(), random()] };
  });
  for (const { kind, atMs } of faults) if (RUSHES[kind]) rush(RUSHES[kind], atMs);
  for (const index of range(killers)) {
    const atMs = (spanMs * (index + random())) / killers;
    const where = newConversation(true);
    rush({ kind: 'slow', count: NEIGHBOURS }, atMs);
    say('killer', where, 0, atMs);
    say('plain', where, 1, atMs + nextGap());
  }
  const scheduled = Math.ceil(messageCount / MESSAGES_PER_SCHEDULE);
  const schedules = range(scheduled).map((index) => ({
    id: `m${messages.length + index}`,
    kind: nextScheduled(),
    atMs: (spanMs * (index + random())) / scheduled,
  }));
  return { messages: sort(messages, ({ atMs }) => atMs), commands, faults, schedules };
}
