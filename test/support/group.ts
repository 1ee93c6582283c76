// A conversation of several people, the same on each messenger: a thread, or a Telegram group.
import { toolResults } from './bot.js';

const GROUP = -1_000_700;

/** A main model that acts on the newest `do-WORD`: it makes WORD's call if it has not yet, and then answers `didWORD`. */
export const obeying =
  (calls = {}) =>
  ({ messages }) => {
    const at = messages.findLastIndex(({ role, text }) => role === 'user' && /do-\w+/.test(text));
    const word = messages[at].text.match(/(?<=do-)\w+/g).at(-1);
    const hasCalled = toolResults({ messages: messages.slice(at) }).length > 0;
    return calls[word] && !hasCalled ? { toolCalls: [calls[word]] } : { text: `did${word}` };
  };

/**
 * Starts a bot whom `asker` and `stranger` may talk to in one chat, with `reviewer` alone at its desk. `ask` writes to
 * it in their one conversation, which is `s.place` from the first message on.
 */
export async function startGroup(startBot, platform, { config = {}, agentOfAsker, ...options } = {}) {
  const s = await startBot(platform, {
    main: obeying(),
    ...options,
    config: ({ binding, review, people }) => {
      const chat = platform === 'telegram' ? `telegram:${GROUP}` : binding.chat;
      return {
        bindings: [
          { chat, users: [people.asker], agent: agentOfAsker },
          { chat, users: [people.stranger] },
        ],
        review: { ...review, reviewers: [people.reviewer] },
        ...(typeof config === 'function' ? config(chat) : config),
      };
    },
  });
  s.ask = (who, text) => {
    const user = s.people[who];
    if (platform !== 'telegram') s.place = s.server.say({ user, thread: s.place, text, mention: true }).thread;
    else s.place = s.server.pushMessage({ userId: user, chatId: GROUP, text: text.replace(/^(?!!)/, '/ask ') }).chat.id;
  };
  s.told = (words) => s.sees(s.place, words);
  s.turns = () => s.sql('SELECT * FROM turn ORDER BY started_at, last_seq');
  return s;
}
