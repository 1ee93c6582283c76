// Builds small Office files from the XML that matters to a test.
import { strToU8, zipSync } from 'fflate';
import { officeKindOf, readOffice } from '../../../libs/documents/office/index.js';

export const TRANSITIONAL = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

export const zip = (parts, options = {}) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(parts).map(([path, text]) => [path, typeof text === 'string' ? strToU8(text) : text]),
      ),
      options,
    ),
  );

export const read = async (data, range = {}, maxCharacters = 20_000) =>
  readOffice(await officeKindOf(data), data, range, maxCharacters);

/** Each entry is `id: [type, target]`. */
export const relationships = (entries, namespace = TRANSITIONAL) =>
  `<Relationships>${Object.entries(entries)
    .map(
      ([id, [type, target]]) =>
        `<Relationship Id="${id}" Type="${namespace}/${type}" Target="${target}"${target.startsWith('http') ? ' TargetMode="External"' : ''}/>`,
    )
    .join('')}</Relationships>`;

export const textCell = (text) => `<c t="inlineStr"><is><t>${text}</t></is></c>`;
export const worksheet = (rows, after = '') =>
  `<worksheet><dimension ref="A1"/><sheetData>${rows}</sheetData>${after}</worksheet>`;

/** The style with the index n has the nth of `formats`, which is a pattern or the id of a built-in format. */
export function xlsx(
  sheets,
  { strings = [], formats = [], properties = '', hidden = [], parts = {}, namespace = TRANSITIONAL } = {},
) {
  const names = Object.keys(sheets);
  const listed = names.map(
    (name, at) =>
      `<sheet name="${name}" sheetId="${at + 1}" r:id="s${at}"${hidden.includes(name) ? ' state="hidden"' : ''}/>`,
  );
  const custom = formats.map((format, at) =>
    typeof format === 'string' ? `<numFmt numFmtId="${164 + at}" formatCode='${format}'/>` : '',
  );
  const styles = formats.map((format, at) => `<xf numFmtId="${typeof format === 'string' ? 164 + at : format}"/>`);
  return zip({
    '_rels/.rels': relationships({ main: ['officeDocument', 'xl/workbook.xml'] }, namespace),
    'xl/workbook.xml': `<workbook><workbookPr ${properties}/><sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(
      {
        ...Object.fromEntries(names.map((_, at) => [`s${at}`, ['worksheet', `/xl/worksheets/sheet${at + 1}.xml`]])),
        strings: ['sharedStrings', 'sharedStrings.xml'],
        styles: ['styles', 'styles.xml'],
      },
      namespace,
    ),
    'xl/sharedStrings.xml': `<sst>${strings.map((each) => `<si>${each}</si>`).join('')}</sst>`,
    'xl/styles.xml': `<styleSheet><numFmts>${custom.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${styles.join('')}</cellXfs></styleSheet>`,
    ...Object.fromEntries(names.map((name, at) => [`xl/worksheets/sheet${at + 1}.xml`, sheets[name]])),
    ...parts,
  });
}

export const run = (text, style = '') => `<w:r><w:rPr>${style}</w:rPr><w:t>${text}</w:t></w:r>`;
export const paragraph = (text, properties = '') =>
  `<w:p><w:pPr>${properties}</w:pPr>${text.startsWith('<') ? text : run(text)}</w:p>`;

/** `parts` holds the XML of other parts, by the type of their relationship. */
export const docx = (body, parts = {}) =>
  zip({
    'word/document.xml': `<w:document><w:body>${body}<w:sectPr/></w:body></w:document>`,
    'word/_rels/document.xml.rels': relationships({
      site: ['hyperlink', 'https://example.org/'],
      ...Object.fromEntries(Object.keys(parts).map((type) => [type, [type, `${type}.xml`]])),
    }),
    ...Object.fromEntries(
      Object.entries(parts).map(([type, xml]) => [`word/${type}.xml`, `<w:${type}>${xml}</w:${type}>`]),
    ),
  });

export const openDocument = (type, body, styles = '', parts = {}) =>
  zip({
    mimetype: [strToU8(`application/vnd.oasis.opendocument.${type}`), { level: 0 }],
    'content.xml': `<office:document-content><office:automatic-styles>${styles}</office:automatic-styles><office:body><office:${type}>${body}</office:${type}></office:body></office:document-content>`,
    ...parts,
  });
