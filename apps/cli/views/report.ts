import { clip } from '../../../libs/core/text.js';
import type { Report } from '../../../libs/report/report.js';
import type { Figures } from '../../../libs/store/console/report.js';
import { count } from '../../console/views/format.js';
import {
  bindingRows,
  columnsFor,
  documentName,
  extentOf,
  gapsNote,
  headlines,
  isEmpty,
  NO_GAPS,
  NOTHING_ASKED,
  NOTHING_CITED,
  periodHeading,
} from '../../console/views/report-wording.js';
import { table } from '../output.js';

const DOCUMENT_CHARACTERS = 100;

const headed = (headings: string[], rows: string[][]): string =>
  table([headings.map((heading) => heading.toUpperCase()), ...rows]);

function figuresTable<Row extends Figures>(
  { total }: Report,
  heading: string,
  rows: Row[],
  nameOf: (row: Row) => string,
): string {
  const columns = columnsFor(total);
  return headed(
    [heading, ...columns.map((column) => column.heading)],
    rows.map((row) => [nameOf(row), ...columns.map(({ cell }) => cell(row))]),
  );
}

export function reportText(report: Report): string {
  if (isEmpty(report)) return `${extentOf(report)}\n\n${NOTHING_ASKED}`;
  const cited = report.mostCited.map((each) => [
    count(each.answers),
    count(each.votesDown),
    each.source,
    clip(documentName(each), DOCUMENT_CHARACTERS),
  ]);
  const gaps = report.foundNothing.map(({ times, binding, question }) => [count(times), binding, question]);
  return [
    extentOf(report),
    table(headlines(report.total).map(({ label, value, note }) => [label, value, note])),
    figuresTable(report, 'Binding', bindingRows(report), ({ binding }) => binding),
    figuresTable(report, periodHeading(report), report.periods, ({ since }) => since),
    `Most cited\n${cited.length > 0 ? headed(['Answers', 'Down', 'Source', 'Document'], cited) : NOTHING_CITED}`,
    `Questions that found nothing: ${gapsNote(report)}\n${gaps.length > 0 ? headed(['Times', 'Last in', 'Question'], gaps) : NO_GAPS}`,
  ].join('\n\n');
}
