import { expect, test } from 'vitest';
import { read, relationships, zip } from './files.js';

const line = (text, properties = '') => `<a:p>${properties}<a:r><a:t>${text}</a:t></a:r></a:p>`;
const shape = (lines, role = '') =>
  `<p:sp><p:nvSpPr><p:nvPr>${role && `<p:ph type="${role}"/>`}</p:nvPr></p:nvSpPr><p:txBody>${lines}</p:txBody></p:sp>`;
const slide = (shapes, attributes = '') =>
  `<p:sld ${attributes}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
const frame = (content) =>
  `<p:graphicFrame><a:graphic><a:graphicData>${content}</a:graphicData></a:graphic></p:graphicFrame>`;
const points = (...values) => values.map((value, at) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`).join('');
const numbered = '<a:pPr lvl="1"><a:buAutoNum type="arabicPeriod"/></a:pPr>';

const deck = zip({
  'ppt/presentation.xml':
    '<p:presentation><p:sldIdLst><p:sldId id="256" r:id="b"/><p:sldId id="257" r:id="a"/></p:sldIdLst></p:presentation>',
  'ppt/_rels/presentation.xml.rels': relationships({
    a: ['slide', 'slides/slide1.xml'],
    b: ['slide', 'slides/slide2.xml'],
  }),
  'ppt/slides/slide2.xml': slide(
    shape(line('Point') + line('one', numbered) + line('two', numbered), 'body') +
      shape(line('Plan'), 'title') +
      shape(line('1'), 'sldNum') +
      `<p:grpSp><p:grpSp>${shape(line('Grouped'))}</p:grpSp></p:grpSp>`,
  ),
  'ppt/slides/_rels/slide2.xml.rels': relationships({ notes: ['notesSlide', '../notesSlides/notesSlide9.xml'] }),
  'ppt/notesSlides/notesSlide9.xml': slide(shape(line('Pause here'), 'body') + shape(line('1'), 'sldNum')),
  'ppt/slides/slide1.xml': slide(
    frame(`<a:tbl><a:tr><a:tc>${line('A')}</a:tc><a:tc>${line('B')}</a:tc></a:tr></a:tbl>`) +
      frame('<c:chart r:id="chart"/>'),
    'show="0"',
  ),
  'ppt/slides/_rels/slide1.xml.rels': relationships({ chart: ['chart', '../charts/chart1.xml'] }),
  'ppt/charts/chart1.xml': `<c:chartSpace><c:title>${line('Sales')}</c:title><c:ser><c:tx>${points('North')}</c:tx>
    <c:cat><c:formatCode>m/d/yyyy</c:formatCode>${points(45351)}</c:cat><c:val>${points(12)}</c:val></c:ser></c:chartSpace>`,
});

test('the first slide is the first of the presentation, with its lists, grouped shapes and notes', async () => {
  expect((await read(deck, { to: 1 })).split('\n\n')).toEqual([
    '## Slide 1: Plan',
    '- Point\n    1. one\n    2. two',
    'Grouped',
    '### Speaker notes',
    'Pause here',
    '[Slides 1 to 1 of 2. Read on with from: 2.]',
  ]);
});

test('a hidden slide is marked, and tables and charts give their values', async () => {
  expect((await read(deck, { from: 2 })).split('\n\n')).toEqual([
    '## Slide 2 (hidden)',
    '| A | B |\n| --- | --- |',
    'Chart: Sales',
    '|  | North |\n| --- | --- |\n| 2024-02-29 | 12 |',
    '[Slides 2 to 2 of 2.]',
  ]);
});
