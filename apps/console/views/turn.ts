import { html } from 'hono/html';
import { addressKey } from '../../../libs/core/address.js';
import type { Verdict } from '../../../libs/core/verdict.js';
import { describeDecision } from '../../../libs/review/actions.js';
import { exactly, legibly, TITLES } from '../../../libs/review/dossier.js';
import { describeSpend } from '../../../libs/spending/budget.js';
import type { Delivery } from '../../../libs/store/browse.js';
import type { TurnSummary } from '../../../libs/store/console/turns.js';
import type { Outcome, TimelineEntry, TimelineEvent, ToolStatus } from '../../../libs/store/records.js';
import { difference } from './difference.js';
import { badge, count, dollars, type Html, prose, type Tone, utc, words } from './format.js';

type Event<Type> = Extract<TimelineEvent, { type: Type }>;

export const OUTCOME_TONES: Record<Outcome['kind'], Tone> = {
  answered: 'good',
  held: 'warn',
  rejected: 'bad',
  stopped: 'plain',
};

const TOOL_TONES: Record<ToolStatus, Tone> = {
  ok: 'good',
  error: 'bad',
  denied: 'bad',
  invalid: 'bad',
  uncertain: 'warn',
  waiting: 'warn',
};

const VERDICTS: Record<Verdict['kind'], Html> = {
  pass: badge('good', 'passed'),
  fail: badge('bad', 'failed'),
  verification_error: badge('warn', 'not judged'),
};

const ANSWERED: Record<Extract<Outcome, { kind: 'answered' }>['by'], string> = {
  judge: 'The judge passed it.',
  release: 'A reviewer released it.',
  edit: 'A reviewer edited it.',
  nobody: 'It was not checked.',
};

export const outcomeBadge = (kind: Outcome['kind'] | null): Html =>
  kind ? badge(OUTCOME_TONES[kind], kind) : badge('plain', 'under way');

function findings(verdict: Verdict): Html | '' {
  if (verdict.kind === 'pass') return '';
  if (verdict.kind === 'verification_error') return html`<div class="findings">${prose(verdict.problem)}</div>`;
  return html`<div class="findings"><ul>${verdict.misses.map((miss) => html`<li>${words(miss)}</li>`)}</ul>${prose(verdict.reflection)}</div>`;
}

function candidate({ attempt, text, verdict }: Event<'candidate'>, previous?: Event<'candidate'>): Html {
  const changes =
    previous &&
    html`<details open><summary>Changes from attempt ${previous.attempt}</summary>${difference(previous.text, text)}</details>`;
  return html`<p><b>Attempt ${attempt}</b> ${VERDICTS[verdict.kind]}</p>${prose(text)}${changes}${findings(verdict)}`;
}

const toolCall = ({ tool, status, rule, args, result }: Event<'tool_call'>): Html => html`
  <details>
    <summary><code>${exactly(tool)}</code> ${badge(TOOL_TONES[status], status)} <span class="muted">${words(rule)}</span></summary>
    <div class="prose code">${exactly(JSON.stringify(args, null, 2) ?? '')}</div>
    ${result ? html`<div class="prose code">${legibly(result)}</div>` : ''}
  </details>`;

function modelCall({ role, model, inputTokens, cachedTokens, outputTokens, usd, ms }: Event<'model_call'>): Html {
  const tokens = `${count(inputTokens)} tokens in (${count(cachedTokens)} cached), ${count(outputTokens)} out`;
  const facts = [`${role} call to ${model}`, tokens, `${count(ms)} ms`, ...(usd === undefined ? [] : [dollars(usd)])];
  return html`<p class="muted">${facts.join(' · ')}</p>`;
}

function ending(outcome: Outcome): Html {
  const head = outcomeBadge(outcome.kind);
  if (outcome.kind === 'stopped') return html`<p>${head} <code>${outcome.reason}</code></p>`;
  if (outcome.kind !== 'answered') return html`<p>${head}</p>`;
  const { by, text, files } = outcome;
  const names = files.map(({ name }) => html` <code>${exactly(name)}</code>`);
  return html`<p>${head} ${ANSWERED[by]}${names}</p>${by === 'nobody' ? prose(text) : ''}`;
}

function step(event: TimelineEvent, earlier: TimelineEvent[]): Html {
  switch (event.type) {
    case 'turn_started': {
      const { asker, agent, mode, request } = event;
      const facts = `${asker.person.id} in ${addressKey(asker.address)} · agent ${agent} · ${mode}`;
      return html`<p><b>${words(asker.person.name)}</b> <span class="muted">${facts}</span></p>${prose(request)}`;
    }
    case 'model_call':
      return modelCall(event);
    case 'tool_call':
      return toolCall(event);
    case 'candidate':
      return candidate(
        event,
        earlier.findLast((each) => each.type === 'candidate'),
      );
    case 'compacted':
      return html`<p class="muted">${count(event.messages)} messages were replaced by a summary.</p>`;
    case 'review_opened':
      return html`<p>Sent to review: <a href="/reviews/${event.reviewId}">${TITLES[event.kind]}</a></p>`;
    case 'decision':
      return html`<p><b>${words(describeDecision(event.decision))}</b></p>${event.decision.input ? prose(event.decision.input) : ''}`;
    case 'outcome':
      return ending(event.outcome);
  }
}

function delivery({ to, state, problem, wasUncertain }: Delivery): Html {
  const tone = state === 'sent' ? 'good' : state === 'failed' ? 'bad' : 'warn';
  const notes = [wasUncertain ? 'It may have arrived twice.' : '', problem ?? ''].join(' ');
  return html`<li><span></span><p>Message to ${to} ${badge(tone, state)} ${words(notes)}</p></li>`;
}

export function turnView(turn: TurnSummary, entries: TimelineEntry[], deliveries: Delivery[]): Html {
  const events = entries.map(({ event }) => event);
  const steps = entries.map(
    ({ at, event }, position) =>
      html`<li><time datetime="${at.toISOString()}">${at.toISOString().slice(11, 19)}</time><div>${step(event, events.slice(0, position))}</div></li>`,
  );
  return html`
    <article class="card turn" id="turn-${turn.id}">
      <header><h2>${utc(turn.startedAt)}</h2>${outcomeBadge(turn.outcome)}<span class="muted">${turn.outcome ? describeSpend(turn) : ''}</span></header>
      <ol>${steps}${deliveries.map(delivery)}</ol>
    </article>`;
}
