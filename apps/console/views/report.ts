import { html } from 'hono/html';
import { type CitedDocument, isVerified, type Report } from '../../../libs/report/report.js';
import type { Figures, Gap } from '../../../libs/store/console/report.js';
import { badge, count, dateTime, empty, type Html, table, tile, words } from './format.js';
import { turnPath } from './paging.js';
import {
  bindingRows,
  columnsFor,
  documentName,
  gapsNote,
  headlines,
  isEmpty,
  NO_GAPS,
  NOTHING_ASKED,
  NOTHING_CITED,
  periodHeading,
} from './report-wording.js';

const part = (kind: string, title: string, note: string, inside: Html): Html =>
  html`<section class="card ${kind}"><header><h2>${title}</h2><span class="muted">${note}</span></header>${inside}</section>`;

function figuresTable<Row extends Figures>(
  { total }: Report,
  heading: string,
  rows: Row[],
  nameOf: (row: Row) => Html | string,
): Html {
  const columns = columnsFor(total);
  return table(
    [heading, ...columns.map((column) => column.heading)],
    rows.map((row) => [nameOf(row), ...columns.map(({ cell }) => cell(row))]),
  );
}

const gapRow = ({ question, times, lastAskedAt, binding, dm, sessionId, turnId }: Gap, zone: string) => [
  html`<a class="about" href="${turnPath({ sessionId, id: turnId })}" data-row>${words(question)}</a>`,
  count(times),
  html`${binding} ${dm ? badge('warn', 'direct message') : ''}`,
  dateTime(lastAskedAt, zone),
];

function citedRow(cited: CitedDocument): (Html | string)[] {
  const name = words(documentName(cited));
  const linked = isVerified(cited) && cited.question ? html`<a href="/verified/${cited.document}">${name}</a>` : name;
  return [linked, cited.source, count(cited.answers), count(cited.votesDown)];
}

/** `narrowedTo` gives the address of this report for one binding. */
export function reportView(report: Report, narrowedTo: (binding: string) => string): Html {
  if (isEmpty(report)) return html`<div class="card">${empty(NOTHING_ASKED)}</div>`;
  const link = ({ binding }: { binding: string }): Html => html`<a href="${narrowedTo(binding)}">${binding}</a>`;
  const gaps = report.foundNothing.map((gap) => gapRow(gap, report.timezone));
  const cited = report.mostCited.map(citedRow);
  const periods = figuresTable(
    report,
    periodHeading(report),
    report.periods,
    ({ since }) => html`<time>${since}</time>`,
  );
  return html`
    <dl class="tiles">${headlines(report.total).map(({ label, value, note }) => tile(label, value, note))}</dl>
    ${part('figures', 'By binding', '', figuresTable(report, 'Binding', bindingRows(report), link))}
    ${part('wide-first', 'Questions that found nothing', gapsNote(report), gaps.length > 0 ? table(['Question', 'Times', 'Last in', 'Last asked'], gaps) : empty(NO_GAPS))}
    ${part('wide-first', 'Most cited', '', cited.length > 0 ? table(['Document', 'Source', 'Answers', 'Votes down'], cited) : empty(NOTHING_CITED))}
    ${part('figures', `By ${report.by}`, '', periods)}`;
}
