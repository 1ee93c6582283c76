import { html } from 'hono/html';
import { addressKey } from '../../../libs/core/address.js';
import { byJudge, type Verdict } from '../../../libs/core/verdict.js';
import { describeRecordedDecision } from '../../../libs/review/actions.js';
import { exactly, legibly, TITLES } from '../../../libs/review/dossier.js';
import { describeSpend } from '../../../libs/spending/budget.js';
import type { Delivery } from '../../../libs/store/browse.js';
import type { Viewer } from '../../../libs/store/console/access.js';
import type { Delegation, ShownOutcome, TurnSummary } from '../../../libs/store/console/turns.js';
import type { HookBlock, Outcome, TimelineEntry, TimelineEvent, ToolStatus } from '../../../libs/store/records.js';
import type { VoteCount } from '../../../libs/store/votes.js';
import { difference } from './difference.js';
import { badge, count, dateTime, dollars, type Html, outcomeName, prose, type Tone, words } from './format.js';
import { turnPath } from './paging.js';
import { resendView } from './resend.js';
import { sourcesView } from './sources.js';

type Event<Type> = Extract<TimelineEvent, { type: Type }>;

export interface TurnRecord {
  entries: TimelineEntry[];
  deliveries: Delivery[];
  parent?: Delegation['parent'];
  children: TurnSummary[];
  /** Missing if its answer takes none. */
  votes?: VoteCount;
}

export const OUTCOME_TONES: Record<ShownOutcome, Tone> = {
  answered: 'good',
  undelivered: 'bad',
  held: 'warn',
  rejected: 'bad',
  stopped: 'plain',
  silent: 'plain',
  shadowed: 'plain',
  declined: 'bad',
  handed_over: 'warn',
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
  person: 'A reviewer wrote it.',
  nobody: 'It was not checked.',
};

const BLOCKED: Record<HookBlock['what'], string> = {
  message: 'blocked a message',
  quote: 'left out a quoted message',
  call: 'blocked this call',
  result: 'withheld its result',
};

export const outcomeBadge = (kind: ShownOutcome | null): Html =>
  kind ? badge(OUTCOME_TONES[kind], outcomeName(kind)) : badge('plain', 'under way');

function findings(verdict: Verdict): Html | '' {
  if (verdict.kind === 'pass') return '';
  if (verdict.kind === 'verification_error') return html`<div class="findings">${prose(verdict.problem)}</div>`;
  return html`<div class="findings"><ul>${verdict.misses.map((miss) => html`<li>${words(miss)}</li>`)}</ul>${prose(verdict.reflection)}</div>`;
}

function candidate({ attempt, text, verdict }: Event<'candidate'>, previous?: Event<'candidate'>): Html {
  const changes =
    previous &&
    html`<details open><summary>Changes from attempt ${previous.attempt}</summary>${difference(previous.text, text)}</details>`;
  return html`<p><b>Attempt ${attempt}</b> ${VERDICTS[verdict.kind]}${byJudge(verdict)}</p>${prose(text)}${changes}${findings(verdict)}`;
}

const hookBlock = ({ what, source, reason }: HookBlock): Html =>
  html`<div class="findings"><p>The hook in <code>${source}</code> ${BLOCKED[what]}${reason ? ':' : ', and gave no reason.'}</p>${reason ? prose(reason) : ''}</div>`;

const toolCall = ({ tool, status, rule, args, result, block }: Event<'tool_call'>): Html => html`
  <details>
    <summary><code>${exactly(tool)}</code> ${badge(TOOL_TONES[status], status)} <span class="muted">${words(rule)}</span></summary>
    <div class="prose code">${exactly(JSON.stringify(args, null, 2) ?? '')}</div>
    ${result ? html`<div class="prose code">${legibly(result)}</div>` : ''}
  </details>
  ${block ? hookBlock(block) : ''}`;

function modelCall({
  role,
  model,
  inputTokens,
  cachedTokens,
  outputTokens,
  usd,
  ms,
  cutOff,
}: Event<'model_call'>): Html {
  const tokens = `${count(inputTokens)} tokens in (${count(cachedTokens)} cached), ${count(outputTokens)} out`;
  const facts = [
    `${role} call to ${model}${cutOff ? ' (cut off)' : ''}`,
    tokens,
    `${count(ms)} ms`,
    ...(usd === undefined ? [] : [dollars(usd)]),
  ];
  return html`<p class="muted">${facts.join(' · ')}</p>`;
}

function ending(outcome: Outcome): Html {
  const head = outcomeBadge(outcome.kind);
  if (outcome.kind === 'stopped') return html`<p>${head} <code>${outcome.reason}</code></p>`;
  if (outcome.kind !== 'answered') return html`<p>${head}</p>`;
  const { by, text, files, sources = [] } = outcome;
  const names = files.map(({ name }) => html` <code>${exactly(name)}</code>`);
  return html`<p>${head} ${ANSWERED[by]}${names}</p>${by === 'nobody' ? prose(text) : ''}${sourcesView(sources)}`;
}

function step(event: TimelineEvent, earlier: TimelineEvent[]): Html {
  switch (event.type) {
    case 'turn_started': {
      const { asker, agent, mode, request, blocks = [] } = event;
      const facts = `${asker.person.id} in ${addressKey(asker.address)} · agent ${agent} · ${mode}`;
      return html`<p><b>${words(asker.person.name)}</b> <span class="muted">${facts}</span></p>${prose(request)}${blocks.map(hookBlock)}`;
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
    case 'corrected':
      return html`<p><b>The asker added</b></p>${prose(event.text)}${(event.blocks ?? []).map(hookBlock)}`;
    case 'compacted':
      return html`<p class="muted">${count(event.messages)} messages were replaced by a summary.</p>`;
    case 'review_opened':
      return html`<p>Sent to review: <a href="/reviews/${event.reviewId}">${TITLES[event.kind]}</a></p>`;
    case 'decision':
      return html`<p><b>${words(describeRecordedDecision(event, earlier))}</b></p>${event.decision.input ? prose(event.decision.input) : ''}`;
    case 'outcome':
      return ending(event.outcome);
  }
}

function delivery({ to, state, problem, wasUncertain }: Delivery): Html {
  const tone = state === 'sent' ? 'good' : state === 'failed' ? 'bad' : 'warn';
  const notes = [wasUncertain ? 'It may have arrived twice.' : '', problem ?? ''].join(' ');
  return html`<li><span></span><p>Message to ${to} ${badge(tone, state)} ${words(notes)}</p></li>`;
}

const votesView = ({ up, down }: VoteCount): Html =>
  html`<li><span></span><p>Votes ${badge(up > 0 ? 'good' : 'plain', `${count(up)} up`)} ${badge(down > 0 ? 'bad' : 'plain', `${count(down)} down`)}</p></li>`;

const subAgent = (child: TurnSummary, zone: string): Html =>
  html`<li>${dateTime(child.startedAt, zone)}<p>Sub-agent: <a href="${turnPath(child)}">${words(child.title.trim() || '(no text)')}</a> ${outcomeBadge(child.outcome)}</p></li>`;

export function turnView(
  turn: TurnSummary,
  { entries, deliveries, parent, children, votes }: TurnRecord,
  { zone, viewer }: { zone: string; viewer: Viewer },
): Html {
  const events = entries.map(({ event }) => event);
  const steps = entries.map(({ at, event }, position) => ({
    at,
    view: html`<li>${dateTime(at, zone)}<div>${step(event, events.slice(0, position))}</div></li>`,
  }));
  // A sub-agent goes ahead of the first step that came after its start. The steps themselves keep their order.
  for (const child of children) {
    const next = steps.findIndex(({ at }) => at > child.startedAt);
    steps.splice(next < 0 ? steps.length : next, 0, { at: child.startedAt, view: subAgent(child, zone) });
  }
  return html`
    <article class="card turn" id="turn-${turn.id}">
      <header>
        <h2>${dateTime(turn.startedAt, zone)}</h2>${outcomeBadge(turn.outcome)}
        ${parent ? html`<a href="${turnPath(parent)}">The turn that delegated this</a>` : ''}
        <span class="muted">${turn.outcome ? describeSpend(turn) : ''}</span>
      </header>
      <ol>${steps.map(({ view }) => view)}${deliveries.map(delivery)}${votes ? votesView(votes) : ''}</ol>
      ${resendView(deliveries, viewer)}
    </article>`;
}
