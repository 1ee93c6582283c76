import type { Asker } from '../core/address.js';
import { describeReference } from '../core/passage.js';
import { principalKeyOf } from '../core/principal.js';
import { byJudge } from '../core/verdict.js';
import { describeRecordedDecision } from '../review/actions.js';
import { isReviewerOf } from '../review/viewer.js';
import { describeSpend } from '../spending/budget.js';
import type { Outcome, TimelineEntry, TimelineEvent, ToolStatus } from '../store/records.js';
import { readTimeline } from '../store/timeline.js';
import { latestOutcomes, type Turn } from '../store/turns.js';
import { NO_SUCH_TOOL } from '../tools/authorize.js';
import { TOO_MANY } from '../tools/executor.js';
import { CUT_OFF } from '../turns/cut-off.js';
import { STOPPED } from '../turns/notices.js';
import type { Services } from '../turns/services.js';

const ANSWERED: Record<Extract<Outcome, { kind: 'answered' }>['by'], string> = {
  judge: 'Answered: the judge passed it.',
  release: 'Answered: it was held, and a reviewer released it.',
  edit: 'Answered: it was held, and a reviewer edited it.',
  person: 'Answered by a person.',
  nobody: 'Answered without a check.',
};

const UNDELIVERED = 'The answer was not delivered, or only in part. The operator can send it again.';

const TOOL: Record<ToolStatus, string> = {
  ok: 'ran',
  error: 'failed',
  denied: 'denied',
  invalid: 'refused for its arguments',
  uncertain: 'outcome unknown',
  waiting: 'sent for approval',
};

const VERDICT = { pass: 'passed', fail: 'failed', verification_error: 'could not be judged' };
const MAX_LINES = 30;

function headline(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'answered':
      return ANSWERED[outcome.by];
    case 'held':
      return 'Held for review.';
    case 'handed_over':
      return 'Handed over to a person, who has yet to answer.';
    case 'silent':
      return 'Nobody had asked me, and I had nothing to add.';
    case 'shadowed':
      return 'Not answered: my drafts for this chat go only to reviewers.';
    case 'declined':
      return 'Not answered: no draft passed its check.';
    case 'rejected':
      return 'Not answered: it was held, and not released.';
    case 'stopped':
      return `No answer (${outcome.reason}). ${STOPPED[outcome.reason]}`;
  }
}

/** A name that was never found in the plan is the model's own text, and is not shown. */
export const toolNameOf = ({ tool, rule }: { tool: string; rule: string }): string =>
  [NO_SUCH_TOOL, TOO_MANY.rule, CUT_OFF].includes(rule) ? '(unknown)' : tool;

function lineFor(event: TimelineEvent, events: readonly TimelineEvent[]): string[] {
  switch (event.type) {
    case 'tool_call':
      return [event.rule === CUT_OFF ? 'A tool call was cut off' : `Tool ${toolNameOf(event)}: ${TOOL[event.status]}`];
    case 'candidate':
      return [`Draft ${event.attempt}: ${VERDICT[event.verdict.kind]}${byJudge(event.verdict)}`];
    case 'decision':
      return [describeRecordedDecision(event, events)];
    default:
      return [];
  }
}

/** One turn's steps. It shows no text of a draft, an argument, a result or the judge. */
function explain(outcome: Outcome, { cost, delivery }: Turn, entries: readonly TimelineEntry[]): string {
  const events = entries.map(({ event }) => event);
  const lines = events.flatMap((event) => lineFor(event, events));
  const shown =
    lines.length > MAX_LINES ? [`${lines.length - MAX_LINES} earlier steps`, ...lines.slice(-MAX_LINES)] : lines;
  const models = new Set(
    events.flatMap((event) =>
      event.type === 'model_call' && event.role === 'main' && !event.cutOff ? event.model : [],
    ),
  );
  const model = models.size > 0 ? [`Model: ${[...models].join(', then ')}`] : [];
  const undelivered = delivery === 'failed' ? [UNDELIVERED] : [];
  const sources = outcome.kind === 'answered' ? (outcome.sources ?? []) : [];
  const cited = sources.map((source) => `Source: ${describeReference(source)}`);
  return [headline(outcome), ...undelivered, ...shown, ...cited, ...model, `Cost: ${describeSpend(cost)}`].join('\n');
}

/** Explains the sender's own last outcome or, to a reviewer, the last one of the conversation. */
export async function why({ config, store }: Services, sessionId: string, sender: Asker): Promise<string> {
  const [last] = await latestOutcomes(store, { sessionId }, 1);
  if (!last) return 'There is nothing to explain yet.';
  const mayReadLast = sender.dm || isReviewerOf(config, sender, last.asker);
  const [turn] = mayReadLast
    ? [last]
    : await latestOutcomes(store, { sessionId, principal: principalKeyOf(sender) }, 1);
  if (!turn?.outcome)
    return `The last request here was from ${last.asker.person.name}. Only they or a reviewer can see its steps.`;
  return explain(turn.outcome, turn, await readTimeline(store, sessionId, turn.id));
}
