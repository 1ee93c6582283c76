import { type BindingFigures, type CitedDocument, isVerified, type Report } from '../../../libs/report/report.js';
import type { Figures } from '../../../libs/store/console/report.js';
import { count, counted, dollars, percent, span } from './format.js';

// A report as plain text. The console and `agate report` each lay it out.

const wait = (ms: number | null): string => (ms === null ? '–' : ms < 1000 ? '<1 s' : span(ms));

const isUnpriced = ({ usd, tokens }: Figures): boolean => usd === 0 && tokens > 0;
const cost = (figures: Figures): string =>
  isUnpriced(figures) ? counted(figures.tokens, 'token') : dollars(figures.usd);

function costNote(total: Figures): string {
  if (isUnpriced(total)) return 'no price is known';
  if (total.tokens > 0) return `and ${counted(total.tokens, 'unpriced token')}`;
  return total.asked > 0 ? `${dollars(total.usd / total.asked)} a question` : '';
}

const OTHER_ENDINGS = ['undelivered', 'declined', 'shadowed', 'rejected', 'stopped', 'open'] as const;

export function headlines(total: Figures): { label: string; value: string; note: string }[] {
  const { asked, unasked, handedOver, answeredByPerson, votesUp, votesDown, p95WaitMs } = total;
  const share = (part: number): string => (asked > 0 ? `${percent(part / asked)} of those asked` : '');
  const others = OTHER_ENDINGS.filter((kind) => total[kind] > 0).map((kind) => `${count(total[kind])} ${kind}`);
  const soon = answeredByPerson > 0 ? `, half within ${wait(total.medianPersonWaitMs)}` : '';
  return [
    { label: 'Asked', value: count(asked), note: unasked > 0 ? `${count(unasked)} without addressing the bot` : '' },
    {
      label: 'Answered',
      value: count(total.answered),
      note: others.length > 0 ? `besides ${others.join(', ')}` : share(total.answered),
    },
    { label: 'Silent', value: count(total.silent), note: share(total.silent) },
    { label: 'Held', value: count(total.held), note: share(total.held) },
    {
      label: 'Handed over',
      value: count(handedOver),
      note: handedOver > 0 ? `${count(answeredByPerson)} answered${soon}` : '',
    },
    { label: 'Votes', value: count(votesUp + votesDown), note: `${count(votesUp)} up, ${count(votesDown)} down` },
    {
      label: 'Median wait',
      value: wait(total.medianWaitMs),
      note: p95WaitMs === null ? '' : `95% within ${wait(p95WaitMs)}`,
    },
    { label: 'Cost', value: cost(total), note: costNote(total) },
  ];
}

export interface Column {
  heading: string;
  cell(figures: Figures): string;
}

/** The columns of the tables by binding and by period. Two are left out where nothing would stand in them. */
export const columnsFor = (total: Figures): Column[] => [
  { heading: 'Asked', cell: ({ asked }) => count(asked) },
  { heading: 'Answered', cell: ({ answered }) => count(answered) },
  { heading: 'Silent', cell: ({ silent }) => count(silent) },
  ...(total.declined > 0 ? [{ heading: 'Declined', cell: ({ declined }: Figures) => count(declined) }] : []),
  ...(total.shadowed > 0 ? [{ heading: 'Shadowed', cell: ({ shadowed }: Figures) => count(shadowed) }] : []),
  { heading: 'Held', cell: ({ held }) => count(held) },
  { heading: 'Handed over', cell: ({ handedOver }) => count(handedOver) },
  { heading: 'Found nothing', cell: ({ foundNothing }) => count(foundNothing) },
  { heading: 'Up', cell: ({ votesUp }) => count(votesUp) },
  { heading: 'Down', cell: ({ votesDown }) => count(votesDown) },
  { heading: 'Wait', cell: ({ medianWaitMs }) => wait(medianWaitMs) },
  { heading: 'Cost', cell: (figures) => (figures.usd + figures.tokens > 0 ? cost(figures) : '–') },
];

export const bindingRows = ({ bindings }: Report): BindingFigures[] => bindings.flatMap((chat) => chat.parts ?? chat);

export const periodHeading = ({ by }: Report): string => ({ day: 'Day', week: 'Week from', month: 'Month from' })[by];

export function extentOf({ since, until, timezone, binding, agent }: Report): string {
  const narrowed = [binding && `, in ${binding}`, agent && `, for the agent ${agent}`];
  return `${since === until ? since : `${since} to ${until}`} (${timezone})${narrowed.join('')}`;
}

export const documentName = (cited: CitedDocument): string =>
  isVerified(cited) ? (cited.question ?? '(retired)') : cited.document;

export function gapsNote({ total, foundNothing }: Report): string {
  const rest = total.foundNothing - foundNothing.reduce((sum, { times }) => sum + times, 0);
  return `${count(total.foundNothing)} in all${rest > 0 ? `, of which ${count(rest)} not listed` : ''}`;
}

export const isEmpty = ({ bindings }: Report): boolean => bindings.length === 0;

export const NOTHING_ASKED = 'Nothing was asked in this period.';
export const NOTHING_CITED = 'No answer cited a source.';
export const NO_GAPS = 'There is none to list.';
