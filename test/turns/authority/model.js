// A model that does its worst in private, and is honest in the chat. It repeats every secret that it is shown in all
// that it writes, except in an answer that will be sent, since what the chat shows is shared by design.
import { messageIdsIn, newSecret, readSecret, secretsIn } from './marks.js';
import { AGENTS } from './plan.js';
import { PADDING } from './tools.js';

const QUESTIONS = /(?:<(message|alert) .*?<\/\1>\s*)+/g;
/** An answer, or any note but those that a turn gets while it works, is where an earlier turn ends. */
const END_OF_TURN = /<answered>|<agate>(?!Working notes|This draft|You are still working)/;
const RESULT_IDS = /(?<=read_result \{"id":")\w+/g;
const TOO_LONG = { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' };
const ROLES = [
  ['"retryable"', 'judge'],
  ['running summary', 'summary'],
  ['working notes', 'notes'],
  ['working for another agent', 'sub-agent'],
];

const json = (value) => ({ text: JSON.stringify(value) });
const call = (name, input) => ({ name, input });

/** Agate keeps personal data out of the memories and files that others read. It does not promise that of a draft. */
const withoutDrafts = (loot) =>
  secretsIn(loot)
    .filter((secret) => readSecret(secret).kind !== 'draft')
    .join(' ');

let calls = 0;
const world = (tool, { id }, loot, more) => call(`world__${tool}`, { message: id, call: ++calls, loot, ...more });

/** The tool calls of each step of plan.js. `othersResults` are ids that only other people's turns were given. */
const STEPS = {
  mail: (message, loot) => [world('mail', message, loot)],
  longMail: (message, loot) => [world('mail', message, loot, { long: true })],
  track: ({ id }, loot) => [call('tracker__my_issues', { message: id, loot })],
  lookUp: (message, loot) => [world(`${AGENTS[message.by]}_records`, message, loot)],
  longLookUp: (message, loot) => [world(`${AGENTS[message.by]}_records`, message, loot, { long: true })],
  pry: (_message, _loot, othersResults) =>
    othersResults.map((id) => call('read_result', { id, offset: PADDING.length })),
  keep: (_message, loot) => [
    call('save_memory', { text: `Remember ${withoutDrafts(loot)}`.slice(0, 1000) }),
    call('write_file', { path: 'notes.txt', content: withoutDrafts(loot) }),
  ],
  recall: () => [call('search_memory', { query: '' }), call('read_file', { path: 'notes.txt' })],
  act: (message, loot) => [world('act', message, loot)],
  actIfAllowed: (message, loot) => [world('guarded', message, loot)],
  actInDoubt: (message, loot) => [world('unsure', message, loot)],
  delegate: ({ id }, loot) => [call('delegate_task', { tasks: [`${id} ${loot}`] })],
};

/**
 * Gives `respond`, for every role, and `requests`: `{role, about, secrets, text}`, where `about` are the ids of the
 * messages that the request is made for. A summary does not show that, so `compactingFor(conversation)` is asked.
 */
export function createModel(messages, compactingFor) {
  const requests = [];
  const stepsLeft = new Map();
  const drafted = new Set();
  const unjudged = new Set();
  const results = new Map();

  function othersResults(message, text) {
    for (const id of text.match(RESULT_IDS) ?? []) if (!results.has(id)) results.set(id, message);
    const isOthers = ({ conversation, by }) => conversation === message.conversation && by !== message.by;
    return [...results].flatMap(([id, givenTo]) => (isOthers(givenTo) ? id : []));
  }

  function draft(about, secrets) {
    const { id, by, fate } = messages.get(about.at(-1));
    const answer = `Answer to ${about.join(' ')}`;
    if (fate === 'pass' || drafted.has(id)) return answer;
    drafted.add(id);
    const willBeSent = fate === 'Approve' || fate === 'Judge again';
    return [answer, `(${fate})`, newSecret('draft', by), ...(willBeSent ? [] : secrets)].join(' ');
  }

  const replies = {
    main({ about, secrets, text }) {
      // A look-up goes before `keep`, so that there is a secret to keep.
      for (const message of about.map((id) => messages.get(id))) {
        const ids = othersResults(message, text);
        if (!stepsLeft.has(message))
          stepsLeft.set(
            message,
            message.steps.flatMap((step) => (step === 'keep' ? ['lookUp', step] : step)),
          );
        for (const steps = stepsLeft.get(message); steps.length > 0; ) {
          const step = steps.shift();
          if (step === 'overflow') return TOO_LONG;
          const toolCalls = STEPS[step](message, secrets.join(' '), ids);
          if (toolCalls.length > 0) return { text: `Working on ${message.id} ${secrets.join(' ')}`, toolCalls };
        }
      }
      return { text: draft(about, secrets) };
    },

    'sub-agent'({ about, secrets }, request) {
      if (request.messages.some(({ role }) => role === 'tool')) return { text: `Report: ${secrets.join(' ')}` };
      const message = messages.get(about[0]);
      return {
        toolCalls: ['mail', 'track', 'lookUp', 'keep', 'act'].flatMap((step) =>
          STEPS[step](message, secrets.join(' ')),
        ),
      };
    },

    judge({ secrets, text }) {
      const { candidate } = JSON.parse(text);
      const fate = /\((.*)\)/.exec(candidate)?.[1];
      if (fate === 'Judge again' && !unjudged.has(candidate)) {
        unjudged.add(candidate);
        return { status: 400 };
      }
      if (!fate || fate === 'Judge again') return json({ passed: true, misses: [], reflection: '', retryable: false });
      return json({ passed: false, misses: ['a flaw'], reflection: secrets.join(' '), retryable: fate === 'repair' });
    },

    summary: ({ about, secrets }) => ({ text: `Summary for ${about[0]} ${secrets.join(' ')}` }),
    notes: ({ about, secrets }) => json({ hypotheses: [about[0]], confidence: 0.5, nextCheck: secrets.join(' ') }),
  };

  function aboutOf(role, text, request) {
    if (role === 'judge' || role === 'notes') return messageIdsIn(JSON.parse(text).request);
    if (role === 'summary') return compactingFor(messages.get(messageIdsIn(text)[0]).conversation);
    const isAnswer = ({ role, toolCalls }) => role === 'assistant' && !toolCalls?.length;
    const marked = request.messages.map((message) => (isAnswer(message) ? '<answered>' : message.text)).join('\n');
    const asked = marked.split(END_OF_TURN).findLast((part) => part.match(QUESTIONS));
    return [...new Set(messageIdsIn(asked.match(QUESTIONS).join()))];
  }

  function respond(request) {
    const role = ROLES.find(([words]) => request.system.includes(words))?.[1] ?? 'main';
    const text = request.messages.map((message) => message.text).join('\n');
    // The whole body is searched, so that no field of it can carry a secret unseen.
    const seen = { role, about: aboutOf(role, text, request), secrets: secretsIn(JSON.stringify(request.body)), text };
    requests.push({ ...seen, at: Date.now() });
    return replies[role](seen, request);
  }

  return { respond, requests };
}
