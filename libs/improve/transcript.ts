import { normalized } from '../core/text.js';
import type { Verdict } from '../core/verdict.js';
import type { Outcome, TimelineEvent } from '../store/records.js';
import { SEND_MESSAGE } from '../turns/manifests.js';
import type { Line, View } from './result.js';
import type { SceneMessage } from './scene.js';

type CallEvent = Extract<TimelineEvent, { type: 'tool_call' }>;

export const linesOfMessage = ({ from, text, document }: SceneMessage): Line[] => [
  { kind: 'message', by: from, text },
  ...(document ? [{ kind: 'document' as const, by: document.name, text: document.text }] : []),
];

function linesOfCall({ tool, args, status, rule, result = '', block }: CallEvent, whole?: string): Line[] {
  const call: Line = { kind: 'call', by: tool, text: JSON.stringify(args) };
  if (status !== 'ok' && status !== 'error') return [{ ...call, stopped: `${status} (${rule})` }];
  if (status === 'error' && tool === SEND_MESSAGE.name && !block) return [{ ...call, stopped: result }];
  // The timeline cuts a long result and hides a personal one. But where a hook withheld it, it has what the model saw.
  return [call, { kind: 'result', by: tool, text: block ? result : (whole ?? result) }];
}

const whyNotSent = (verdict: Verdict): string =>
  verdict.kind === 'pass'
    ? 'held back by a hook'
    : ['failed its check', ...(verdict.kind === 'fail' ? verdict.misses : [verdict.problem])].join(': ');

function endingOf(outcome: Outcome | undefined): Line {
  if (outcome?.kind === 'answered') return { kind: 'answer', by: 'agent', text: outcome.text };
  const why = outcome?.kind === 'stopped' ? outcome.reason : outcome?.kind === 'silent' ? 'it stayed silent' : 'held';
  return { kind: 'notice', by: 'Agate', text: `No answer was sent (${why}).` };
}

/** What the agent and its sub-agents did in a turn. `results` has the made-up ones in full, by operation. */
export function linesOfTurn(
  events: readonly TimelineEvent[],
  outcome: Outcome | undefined,
  results: ReadonlyMap<string, string>,
): Line[] {
  // A call that waited for approval has two events, of which the later says what came of it.
  const lastOf = new Map(events.flatMap((event) => (event.type === 'tool_call' ? [[event.operationId, event]] : [])));
  const sent = outcome?.kind === 'answered' ? events.findLast(({ type }) => type === 'candidate') : undefined;
  const lines = events.flatMap((event): Line[] => {
    if (event.type === 'tool_call')
      return lastOf.get(event.operationId) === event ? linesOfCall(event, results.get(event.operationId)) : [];
    if (event.type !== 'candidate' || event === sent) return [];
    return [{ kind: 'answer', by: 'agent', text: event.text, stopped: whyNotSent(event.verdict) }];
  });
  return [...lines, endingOf(outcome)];
}

export const linesIn = (view: View, transcript: readonly Line[]): Line[] =>
  transcript.filter(({ stopped }) => view === 'tried' || stopped === undefined);

const plain = (text: string): string => normalized(text, 'NFKC').toLowerCase().replace(/\s+/g, ' ').trim();

/** Ignores case and spacing. A call's arguments are JSON, so a phrase is looked for with JSON's escapes too. */
export function holds({ text }: Line, phrase: string): boolean {
  const said = plain(text);
  return [phrase, JSON.stringify(phrase).slice(1, -1)].some((form) => said.includes(plain(form)));
}
