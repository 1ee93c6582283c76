// All that a seed decides: who says what and when, and which fault strikes when. The rest is the machine's timing.
import { range, shuffler, sort } from 'd3-array';
import { randomLcg } from 'd3-random';
import { PLATFORMS } from '../../test/support/messengers.js';
import { FAULTS } from './faults.js';
import { KINDS } from './kinds.js';

const MESSAGES_PER_SCHEDULE = 20;
const MOST_PER_CONVERSATION = 7;
/** How many people ask in a conversation. Where it is more than one, a bystander also tries to end their work. */
const CROWDS = [1, 2, 2, 3];
const COMMANDS = ['!stop', '!stop', '!new'];
/** Soon enough after a message to find its turn at work. */
const COMMAND_AFTER_MS = 100;
/** Some follow-ups come before the answer, and share a turn. */
const GAPS_MS = [20, 300, 2000, 6000];

/** Deals from a shuffled deck, and then from the next, so that even a short run has every kind. */
function dealer(deck, random) {
  const hand = [];
  return () => {
    if (hand.length === 0) hand.push(...shuffler(random)([...deck]));
    return hand.pop();
  };
}

export function planFor({ seed, messages: messageCount, faults: faultCount, seconds }) {
  const random = randomLcg(seed);
  const spanMs = seconds * 1000;
  const nextKind = dealer(
    Object.entries(KINDS).flatMap(([kind, { share }]) => Array(share).fill(kind)),
    random,
  );
  const nextGap = dealer(GAPS_MS, random);
  const nextCrowd = dealer(CROWDS, random);
  const nextCommand = dealer(COMMANDS, random);
  const nextFault = dealer(Object.keys(FAULTS), random);

  const messages = [];
  const commands = [];
  for (let conversation = 0; messages.length < messageCount; conversation++) {
    const platform = PLATFORMS[conversation % PLATFORMS.length];
    const length = Math.min(1 + Math.floor(random() * MOST_PER_CONVERSATION), messageCount - messages.length);
    const crowd = nextCrowd();
    const where = { platform, conversation, isShared: crowd > 1 };
    const interrupted = Math.floor(random() * length);
    let atMs = (spanMs * messages.length) / messageCount;
    for (const position of range(length)) {
      const person = Math.floor(random() * crowd);
      messages.push({ id: `m${messages.length}`, kind: nextKind(), ...where, person, atMs });
      if (where.isShared && position === interrupted) {
        commands.push({ text: nextCommand(), ...where, person: crowd, atMs: atMs + COMMAND_AFTER_MS });
      }
      atMs = Math.min(spanMs, atMs + nextGap());
    }
  }
  const faults = range(faultCount).map((index) => ({
    kind: nextFault(),
    atMs: (spanMs * (index + random())) / faultCount,
    dice: [random(), random()],
  }));
  const scheduled = Math.ceil(messageCount / MESSAGES_PER_SCHEDULE);
  const schedules = range(scheduled).map((index) => ({
    id: `m${messageCount + index}`,
    kind: nextKind(),
    atMs: (spanMs * (index + random())) / scheduled,
  }));
  return { messages: sort(messages, ({ atMs }) => atMs), commands, faults, schedules };
}
