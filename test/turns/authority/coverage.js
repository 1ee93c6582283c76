// How often a run met each situation that the oracle is there to judge. A run that meets none proves nothing.
import { readSecret } from './marks.js';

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
