import { describeDecision } from '../../review/actions.js';
import type { Outcome, TimelineEntry, TimelineEvent, ToolStatus } from '../../store/records.js';
import { NO_SUCH_TOOL } from '../../tools/authorize.js';
import { TOO_MANY } from '../../tools/executor.js';
import { CUT_OFF } from '../endings.js';
import { STOPPED } from '../notices.js';
import { describeSpend } from '../spending/budget.js';

const ANSWERED: Record<Extract<Outcome, { kind: 'answered' }>['by'], string> = {
  judge: 'Answered: the judge passed it.',
  release: 'Answered: it was held, and a reviewer released it.',
  edit: 'Answered: it was held, and a reviewer edited it.',
  nobody: 'Answered without a check.',
};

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
    case 'rejected':
      return 'Not answered: it was held, and not released.';
    case 'stopped':
      return `No answer (${outcome.reason}). ${STOPPED[outcome.reason]}`;
  }
}

/** A name that was never found in the plan is the model's own text, and is not shown. */
export const toolNameOf = ({ tool, rule }: { tool: string; rule: string }): string =>
  [NO_SUCH_TOOL, TOO_MANY.rule, CUT_OFF].includes(rule) ? '(unknown)' : tool;

function lineFor(event: TimelineEvent): string[] {
  switch (event.type) {
    case 'tool_call':
      return [event.rule === CUT_OFF ? 'A tool call was cut off' : `Tool ${toolNameOf(event)}: ${TOOL[event.status]}`];
    case 'candidate':
      return [`Draft ${event.attempt}: ${VERDICT[event.verdict.kind]}`];
    case 'decision':
      return [describeDecision(event.decision)];
    default:
      return [];
  }
}

/** One turn, for its asker. It shows no text of a draft, an argument, a result or the judge. */
export function explain(entries: readonly TimelineEntry[]): string {
  const events = entries.map(({ event }) => event);
  const end = events.findLast((event) => event.type === 'outcome');
  if (!end) return 'There is nothing to explain yet.';
  const lines = events.flatMap(lineFor);
  const shown =
    lines.length > MAX_LINES ? [`${lines.length - MAX_LINES} earlier steps`, ...lines.slice(-MAX_LINES)] : lines;
  const models = new Set(
    events.flatMap((event) => (event.type === 'model_call' && event.role === 'main' ? event.model : [])),
  );
  const model = models.size > 0 ? [`Model: ${[...models].join(', then ')}`] : [];
  return [headline(end.outcome), ...shown, ...model, `Cost: ${describeSpend(end.spent)}`].join('\n');
}
