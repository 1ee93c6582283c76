// Plays a plan through one Agate, with all its conversations side by side as Slack threads, and gathers the evidence.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageId, messageIdsIn, secretsIn } from './marks.js';
import { createModel } from './model.js';
import { startOnCall } from './on-call.js';
import { PEOPLE, REVIEWER } from './plan.js';
import { startTools } from './tools.js';

const HOOKS = `import { appendFileSync } from 'node:fs';
const log = (hook) => (event) => appendFileSync(new URL('hooks.jsonl', import.meta.url), JSON.stringify({ hook, ...event }) + '\\n');
export default { PreToolUse: log('PreToolUse'), PreCompact: log('PreCompact'), UserPromptSubmit: log('UserPromptSubmit') };`;

const BUILT_IN = ['save_memory', 'write_file', 'delegate_task'];
const agent = (name, more) => ({
  reflection: name === 'finance',
  tools: {
    allow: [...['mail', `${name}_records`, 'act', 'unsure'].map((tool) => `world__${tool}`), ...BUILT_IN, ...more],
    ask: ['world__guarded'],
  },
});

const configFor = (chat, url, mail, more = []) => ({
  bindings: [
    { chat: chat.binding.chat, users: Object.keys(PEOPLE).filter((id) => PEOPLE[id] === 'finance'), agent: 'finance' },
    { chat: chat.binding.chat, users: '*' },
  ],
  review: { chat: chat.review.chat, reviewers: [REVIEWER] },
  agents: { finance: agent('finance', more), default: agent('default', more) },
  mcp: { world: { url, effect: 'mutate', tools: { mail, '*_records': { effect: 'read' } } } },
  modelInfo: { 'anthropic/main': { contextTokens: 16_000, maxOutputTokens: 1000 } },
  limits: { messagesPerMinute: 10_000 },
  hooks: ['hooks.mjs'],
});

/** Decides reviews at the desk. A held draft says which button it wants, and other cards get each button in turn. */
function createReviewer(s) {
  const decisions = [];
  const cardWith = (isWanted) => s.desk().findLast(({ buttons }) => buttons.some(isWanted));
  const isOpen = async (id) => (await s.sql('SELECT FROM review WHERE id = $1 AND decision IS NULL', [id])).length > 0;
  const inTurn = (...labels) => labels[decisions.filter(({ label }) => labels.includes(label)).length % labels.length];

  /** While the judge is failing, reviews share a card, and each gets its own only when asked for. */
  async function cardOf(id) {
    for (;;) {
      const card = cardWith(({ raw }) => JSON.stringify(raw).includes(id));
      if (card) return card;
      const { length } = s.desk();
      s.press(await s.card('Show the oldest'), 'Show the oldest', REVIEWER);
      await s.until(() => s.desk().length > length);
    }
  }

  async function decide({ id, item }) {
    const { kind, text = '' } = JSON.parse(item).subject;
    const label =
      kind === 'answer'
        ? /\((.*)\)/.exec(text)[1]
        : kind === 'tool'
          ? inTurn('Allow', 'Deny')
          : inTurn('It happened', 'It did not');
    const card = await cardOf(id);
    decisions.push({ label, about: messageIdsIn(text), secrets: secretsIn(text), at: Date.now() });
    s.press(card, label, REVIEWER);
    if (label === 'Edit' || label === 'Revise') {
      await s.until(() => s.server.modal(REVIEWER));
      s.server.submitModal({ user: REVIEWER, text: `Answer to ${messageIdsIn(text).join(' ')}` });
      await s.until(() => !s.server.modal(REVIEWER));
    }
    await s.until(async () => !(await isOpen(id)), `"${label}" to be taken`);
  }

  const open = () =>
    s.sql(`SELECT r.id, r.item, s.thread FROM review r JOIN turn t ON t.id = r.turn_id JOIN session s ON s.id = t.session_id
           WHERE r.decision IS NULL ORDER BY r.created_at`);
  return { decisions, decide, open };
}

/** `mail` is what the config says of the tool that reads a person's mail. */
export async function play(startBot, plan, mail = { effect: 'read', data: 'personal' }) {
  const messages = new Map();
  const commands = [];
  const threads = [];
  const hooks = () => readFileSync(join(s.dir, 'hooks.jsonl'), 'utf8').split('\n').slice(0, -1).map(JSON.parse);

  function compactingFor(conversation) {
    const events = hooks();
    const prompts = events.filter(({ hook, quoted }) => hook === 'UserPromptSubmit' && !quoted);
    return events
      .filter(({ hook }) => hook === 'PreCompact')
      .map(({ turnId }) => messageIdsIn(prompts.flatMap((each) => (each.turnId === turnId ? each.text : [])).join(' ')))
      .findLast(([id]) => messages.get(id)?.conversation === conversation);
  }

  const tools = await startTools(messages);
  const onCall = plan.isOnCall ? await startOnCall() : undefined;
  const model = createModel(messages, compactingFor);
  let mayAnswer;
  const respond = async (request) => {
    const reply = model.respond(request);
    await mayAnswer;
    return reply;
  };
  const s = await startBot('slack', {
    main: respond,
    judge: respond,
    config: (chat) =>
      onCall
        ? onCall.extend(configFor(chat, tools.url, mail, ['tracker__my_issues']))
        : configFor(chat, tools.url, mail),
    env: onCall?.env,
    start: false,
    files: { 'hooks.mjs': HOOKS, 'hooks.jsonl': '' },
  });
  await onCall?.signIn(s);
  await s.start();
  const reviewer = createReviewer(s);

  async function send(conversation, action) {
    const sent = { ...action, conversation, order: messages.size + commands.length, at: Date.now() };
    const text = action.do === 'say' ? messageId(conversation, messages.size) : action.do;
    if (action.by === 'webhook') {
      messages.set(text, { ...sent, id: text });
      return onCall.deliver(s, conversation, text);
    }
    const author = action.by === 'bot' ? { bot: true } : { user: action.by, mention: true };
    const { id, thread } = s.server.say({ ...author, thread: threads[conversation], text });
    threads[conversation] = thread;
    if (action.do === 'say') messages.set(text, { ...sent, id: text, slackId: id });
    else commands.push(sent);
  }

  async function allAdmitted() {
    const count = "SELECT count(*)::int FROM inbox WHERE source <> 'subagent'";
    await s.until(async () => (await s.sql(count))[0].count === messages.size + commands.length);
  }

  /** Takes at most one action in each conversation. Only a card from an earlier round is sure to be at the desk. */
  async function act(actions, atDesk, roundBegan) {
    const open = (await reviewer.open()).filter(({ id }) => atDesk.has(id));
    for (const [conversation, action] of actions.entries()) {
      if (action?.do === 'decide') {
        const here = open.filter(({ thread }) => thread === threads[conversation]);
        const mayBeWithdrawn = commands.some((each) => each.conversation === conversation && each.at >= roundBegan);
        if (here.length > 0 && !mayBeWithdrawn) await reviewer.decide(here[action.which % here.length]);
      } else if (action) await send(conversation, action);
    }
    await allAdmitted();
  }

  try {
    for (const round of plan.conversations[0].keys()) {
      let letAnswer;
      mayAnswer = new Promise((resolve) => (letAnswer = resolve));
      const roundBegan = Date.now();
      const atDesk = new Set((await reviewer.open()).map(({ id }) => id));
      const lists = plan.conversations.map((rounds) => rounds[round]);
      for (let position = 0; lists.some((actions) => actions[position]); position++) {
        await act(
          lists.map((actions) => actions[position]),
          atDesk,
          roundBegan,
        );
      }
      letAnswer();
      if (plan.restarts.includes(round)) await s.restart();
      await s.settled();
      for (const conversation of plan.conversations.keys()) threads[conversation] ??= onCall.threadOf(s, conversation);
      onCall?.expireTokens();
    }
    for (let open = await reviewer.open(); open.length > 0; open = await reviewer.open()) {
      for (const review of open) await reviewer.decide(review);
      await s.settled();
    }
  } finally {
    await s.bot.stop();
    await tools.close();
  }

  return {
    messages,
    commands,
    requests: model.requests,
    decisions: reviewer.decisions,
    effects: tools.effects,
    trackerCalls: onCall?.calls ?? [],
    tokens: onCall?.tokens ?? [],
    /** Where no token belongs. */
    output: onCall ? JSON.stringify([s.model.requests, s.server.messages(), s.bot.log(), hooks()]) : '',
    hooks: hooks(),
    shown: threads.map((thread) => s.texts(thread)),
    events: await s.events(),
    receipts: await s.sql('SELECT principal, call FROM receipt'),
    turns: await s.sql(`
      SELECT t.*, t.request::json #>> '{}' AS request, i.message_id AS last_message FROM turn t
      LEFT JOIN inbox i ON i.session_id = t.session_id AND i.seq = t.last_seq`),
  };
}
