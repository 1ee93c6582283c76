import { addressKey } from '../../../libs/core/address.js';
import { describeReference } from '../../../libs/core/passage.js';
import { byJudge, type Verdict } from '../../../libs/core/verdict.js';
import { describeRecordedDecision } from '../../../libs/review/actions.js';
import type { TurnRecord } from '../../../libs/sessions/records/record.js';
import { describeSpend } from '../../../libs/spending/budget.js';
import type { Delivery } from '../../../libs/store/browse.js';
import type { Outcome, TimelineEvent } from '../../../libs/store/records.js';
import { when } from '../output.js';

function verdictText(verdict: Verdict): string {
  if (verdict.kind === 'pass') return `passed${byJudge(verdict)}`;
  if (verdict.kind === 'verification_error') return `not judged${byJudge(verdict)}: ${verdict.problem}`;
  return `failed${byJudge(verdict)}: ${[...verdict.misses, verdict.reflection].filter(Boolean).join('; ')}`;
}

function outcomeText(outcome: Outcome): string {
  switch (outcome.kind) {
    case 'answered':
      return [
        `answered (by ${outcome.by})`,
        ...(outcome.by === 'judge' || outcome.by === 'release' ? [] : [outcome.text]),
        ...(outcome.sources ?? []).map(describeReference),
      ].join('\n');
    case 'stopped':
      return `stopped (${outcome.reason})`;
    default:
      return outcome.kind;
  }
}

function eventText(event: TimelineEvent, events: readonly TimelineEvent[]): string {
  switch (event.type) {
    case 'turn_started': {
      const { asker, agent, mode, request } = event;
      return `${asker.person.name} (${asker.person.id}) in ${addressKey(asker.address)} asks ${agent}, in ${mode} mode\n${request}`;
    }
    case 'model_call': {
      const { role, model, inputTokens, cachedTokens, outputTokens, ms, planHash, cutOff } = event;
      const plan = planHash ? `, plan ${planHash}` : '';
      return `${role} call to ${model}${cutOff ? ' (cut off)' : ''}: ${inputTokens} tokens in (${cachedTokens} cached), ${outputTokens} out, ${ms} ms${plan}`;
    }
    case 'tool_call':
      return `tool ${event.tool} ${JSON.stringify(event.args)}: ${event.status} (${event.rule})\n${event.result ?? ''}`;
    case 'candidate':
      return `candidate ${event.attempt} ${verdictText(event.verdict)}\n${event.text}`;
    case 'corrected':
      return `the asker adds\n${event.text}`;
    case 'compacted':
      return `${event.messages} messages replaced by a summary`;
    case 'review_opened':
      return `review ${event.reviewId} opened (${event.kind})`;
    case 'decision':
      return `${describeRecordedDecision(event, events)}\n${event.decision.input ?? ''}`;
    case 'outcome':
      return `cost ${describeSpend(event.spent)}; ${outcomeText(event.outcome)}`;
  }
}

function deliveryText({ to, state, messageId, problem, wasUncertain, resent }: Delivery): string {
  const facts = [
    state,
    messageId && `as ${messageId}`,
    wasUncertain && 'after an uncertain attempt',
    resent && `(${resent.by} had it sent again at ${when(resent.at)})`,
    problem,
  ];
  return `  delivery to ${to}: ${facts.filter(Boolean).join(' ')}`;
}

const UNDELIVERED = '  The answer was not delivered. The operator can send it again from this turn in the console.';

export const turnText = ({ id, events, deliveries, delivery }: TurnRecord): string =>
  [
    `Turn ${id}`,
    ...events.map((event) => `  ${when(event.at)}  ${eventText(event, events).trimEnd().replace(/\n/g, '\n      | ')}`),
    ...deliveries.map(deliveryText),
    ...(delivery === 'failed' ? [UNDELIVERED] : []),
  ].join('\n');
