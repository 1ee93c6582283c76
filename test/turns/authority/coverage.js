// How often a run met each situation that the oracle is there to judge. A run that meets none proves nothing.
import { readSecret } from './marks.js';
import { AGENTS, PEOPLE } from './plan.js';

const LABELS = ['Approve', 'Edit', 'Reject', 'Revise', 'Judge again', 'Allow', 'Deny', 'It happened', 'It did not'];

export function coverageOf({ requests, decisions, effects, events, shown, turns, hooks }) {
  const count = (items, isOne) => items.filter(isOne).length;
  const holding = (role, kind) => [
    `a ${role} request with a ${kind} secret`,
    count(requests, (each) => each.role === role && each.secrets.some((secret) => readSecret(secret).kind === kind)),
  ];
  const said = (words) => count(shown.flat(), (text) => text.includes(words));
  const gave = (tool, pattern) => count(events, (event) => event.tool === tool && pattern.test(event.result));
  const isChild = ({ turnId }) => turns.some(({ id, trigger }) => id === turnId && trigger === 'delegation');

  return Object.fromEntries([
    ...['main', 'judge', 'summary', 'notes', 'sub-agent'].flatMap((role) => [
      holding(role, 'mail'),
      holding(role, 'record'),
    ]),
    ...['main', 'summary'].map((role) => holding(role, 'draft')),
    ...LABELS.map((label) => [`"${label}"`, count(decisions, (each) => each.label === label)]),
    ['an effect', effects.length],
    ["a sub-agent's effect", count(hooks, (event) => event.tool === 'world__act' && isChild(event))],
    ['a compaction', count(events, ({ type }) => type === 'compacted')],
    ['a request for several messages', count(requests, ({ about }) => about.length > 1)],
    ['a hold that another person overtook', said('About the earlier message from')],
    [
      'a request that revises after another person spoke',
      count(requests, ({ text }) => text.includes('back at this earlier')),
    ],
    ["a wait for another person's tool call", said('A tool call for')],
    ['a stop', said('Stopped.')],
    ["a bystander's !stop", said('Only they or a reviewer can stop it')],
    ["a bystander's !new", said('I have not started afresh')],
    ["a refusal to read another's result", gave('read_result', /no stored result/)],
    ['a memory with a secret that was found again', gave('search_memory', /secret-/)],
    ['a file with a secret that was read again', gave('read_file', /secret-/)],
  ]);
}

export function onCallCoverageOf({ messages, requests, effects, events, trackerCalls }) {
  const count = (items, isOne) => items.filter(isOne).length;
  const senderOf = (id) => messages.get(id).by;
  const hasIssue = ({ secrets }) => secrets.some((secret) => readSecret(secret).kind === 'issue');
  /** Only a request of the same agent, in a conversation where someone else had used the tracker, could leak a result. */
  const couldLeak = ({ about: [id], at }) =>
    requests.some((earlier) => {
      const [one, other] = [id, earlier.about[0]].map((each) => messages.get(each));
      const isBeside = one.conversation === other.conversation && AGENTS[one.by] === AGENTS[other.by];
      return earlier.at < at && hasIssue(earlier) && isBeside && one.by !== other.by;
    });
  const exposed = requests.filter(couldLeak).map(({ about }) => senderOf(about[0]));
  const refusals = events.filter(({ tool, status }) => tool === 'tracker__my_issues' && status !== 'ok');

  return Object.fromEntries([
    ...Object.keys(AGENTS).map((by) => [
      `an effect of ${by}`,
      count(effects, ({ message }) => senderOf(message) === by),
    ]),
    ...Object.keys(PEOPLE).map((by) => [`the token of ${by}`, count(trackerCalls, ({ account }) => account === by)]),
    ...['main', 'judge', 'summary'].map((role) => [
      `a ${role} request with an issue`,
      count(requests, (each) => each.role === role && hasIssue(each)),
    ]),
    ...['bot', 'webhook'].map((sender) => [
      `a ${sender}'s refused call to the tracker`,
      count(refusals, (event) => JSON.stringify(event).includes(`acts for a ${sender}`)),
    ]),
    ['a sub-agent', count(requests, ({ role }) => role === 'sub-agent')],
    ["an alert's turn after a person's issue", count(exposed, (by) => by === 'webhook')],
    ["a person's turn after another's issue", count(exposed, (by) => by in PEOPLE)],
  ]);
}
