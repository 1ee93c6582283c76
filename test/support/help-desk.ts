// A chat in which several people write, with or without addressing the bot, and a handbook to answer from.
import { GROUP } from '../gateway/people.js';
import { toolResults } from './bot.js';

export const WIKI = 'https://wiki.example.org';
export const LEAVE = '# Leave\n\n## Parental leave\n\nParents get nineteen weeks of paid leave.\n';
export const HANDBOOK = {
  files: { 'handbook/leave.md': LEAVE, 'handbook/vpn.md': '# VPN\n\nRestart the client, then sign in again.\n' },
  knowledge: { handbook: { path: './handbook', url: `${WIKI}/{path}` } },
};

const CALLS = { find: (query) => ['search_knowledge', { query }], hush: () => ['stay_silent', {}] };

/**
 * A main model that obeys the newest message: `say: WORDS` answers those, `find: WORDS` searches and cites the first
 * passage, and `hush:` stays silent. Any of `more` makes the calls that it gives, and then answers `didNAME`.
 */
export const scripted =
  (more = {}) =>
  ({ messages }) => {
    const verbs = new RegExp(`\\b(${['say', ...Object.keys({ ...CALLS, ...more })].join('|')}): ?([^<\\n]*)`, 'g');
    const at = messages.findLastIndex(({ role, text }) => role === 'user' && text.match(verbs));
    const [, verb, words] = [...messages[at].text.matchAll(verbs)].at(-1);
    const [result] = toolResults({ messages: messages.slice(at) });
    if (verb === 'say') return { text: words };
    if (result) return { text: `did${verb} ${/\[S\d+\]/.exec(result.text)?.[0] ?? ''}`.trim() };
    const calls = more[verb] ?? [CALLS[verb](words)];
    return { toolCalls: calls.map(([name, input]) => ({ name, input })) };
  };

/** The methods with which a bot changes what a chat shows. */
const WRITES = /^(chat\.|reactions\.|assistant\.|agents\.|send|edit|setMessage|create|start|trigger|add|typing)/i;

/**
 * Starts a bot that hears `asker` and `reviewer` in one chat, under the keys of `binding`, with `reviewer` alone at its
 * desk. With `handbook`, its agent has that source, already indexed.
 */
export async function startHelpDesk(startBot, platform, { binding, handbook, config, files, ...options } = {}) {
  const isTelegram = platform === 'telegram';
  const s = await startBot(platform, {
    main: scripted(),
    ...options,
    files: { ...(handbook && HANDBOOK.files), ...files },
    config: (chat) => ({
      bindings: [{ ...chat.binding, ...(isTelegram && { chat: `telegram:${GROUP}` }), ...binding }],
      review: { ...chat.review, reviewers: [chat.people.reviewer] },
      ...(handbook && { knowledge: HANDBOOK.knowledge, agents: { default: { knowledge: ['handbook'] } } }),
      ...(typeof config === 'function' ? config(chat) : config),
    }),
  });
  if (handbook) await s.until(async () => (await s.sql('SELECT FROM knowledge_source WHERE synced_at IS NOT NULL'))[0]);

  /** Writes at the top of the chat, or in `thread`. Gives the message's id, and the place where it is answered. */
  s.post = (who, text, { thread, mention, ...more } = {}) => {
    const user = s.people[who];
    if (!isTelegram) {
      const { id, thread: place } = s.server.say({ user, text, thread, mention, ...more });
      return { id, place };
    }
    const sent = s.server.pushMessage({ userId: user, chatId: GROUP, text: mention ? `/ask ${text}` : text, ...more });
    return { id: sent.message_id, place: GROUP };
  };
  s.ask = (who, text, thread?) => s.post(who, text, { thread, mention: true }).place;
  s.message = (place, word) => s.until(() => s.shown(place).find(({ text }) => text.includes(word)), `"${word}"`);
  s.vote = (who, message, label) =>
    isTelegram
      ? s.server.pressButton({ userId: s.people[who], chatId: GROUP, messageId: message.id, label })
      : s.press(message, label, s.people[who]);
  /** Presses a button at the desk, and sends the form that it opens. */
  s.fill = async (label, text) => {
    const forms = () => (isTelegram ? s.desk().filter(({ forcesReply }) => forcesReply).length : Number(s.hasForm()));
    const before = forms();
    s.press(await s.card(label), label);
    await s.until(() => forms() > before, 'the form');
    s.fillForm(text);
  };
  /** Waits until this many turns have an outcome and all is sent, and gives the outcomes. */
  s.outcomes = async (count) => {
    const read = () => s.sql('SELECT outcome FROM turn WHERE outcome IS NOT NULL ORDER BY started_at');
    await s.until(async () => (await read()).length >= count, `${count} outcomes`);
    await s.settled();
    return (await read()).map(({ outcome }) => outcome);
  };
  /** The calls that have left a trace anywhere but at the desk. */
  s.traces = () => {
    const desk = s.review.chat.split(':')[1];
    const isAtDesk = ({ params, route }) => JSON.stringify([params, route]).includes(desk);
    return s.server.calls.filter((call) => WRITES.test(call.method) && !isAtDesk(call)).map(({ method }) => method);
  };
  return s;
}
