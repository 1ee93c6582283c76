// What a person can do on all three messengers, beyond what a test bot offers.
import { gate } from '../support/bot.js';

export const THREADED = ['slack', 'discord'];
export const GROUP = -1_000_700;

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

/** A model that takes the request and never answers. */
export const never = () => gate().after({});

/** The newest message that the main model was sent. */
export const lastPrompt = (s) => s.asked('main').at(-1).messages.at(-1);
export const allSentToModels = (s) => JSON.stringify(s.model.requests.map(({ body }) => body));

export const inGroup = ({ people }) => ({
  bindings: [{ chat: `telegram:${GROUP}`, users: [people.asker, people.reviewer] }],
});

/** Opens a conversation with a file, and gives the place. */
export function sendFile(s, platform, file, text = '') {
  const user = s.people.asker;
  if (platform === 'telegram') return s.server.pushMessage({ userId: user, file, text }).chat.id;
  return s.server.say({ user, mention: true, text, files: [file] }).thread;
}

/** Uses the platform's own command, at the top of the channel where there is one. */
export function slash(s, platform, name, text?, user = s.people.asker) {
  if (platform === 'slack') s.server.command({ user, name: 'agate', subcommand: name === 'ask' ? '' : name, text });
  else if (platform === 'discord') s.server.command({ user, name, text });
  else s.server.pushMessage({ userId: user, text: `/${name}@agate_bot ${text ?? ''}`.trim() });
}

/** Waits for a message of the bot's anywhere in the asker's channel or DM, private ones included. */
export function told(s, platform, word) {
  const all = () => (platform === 'telegram' ? s.shown(s.people.asker) : s.server.messages(s.server.channels[0]));
  return s.until(() => all().find(({ text }) => text.includes(word)), `"${word}" anywhere`);
}

/** Waits until this many arrivals are stored. */
export const stored = (s, count) => s.until(async () => (await s.sql('SELECT FROM inbox')).length >= count);

/** Waits until no message shows a sign of work. */
export const atRest = (s) => s.until(async () => (await s.sql('SELECT FROM inbox WHERE busy')).length === 0);
