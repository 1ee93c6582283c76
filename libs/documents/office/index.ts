import { type Range, UnreadableDocument } from '../reading.js';
import type { OfficeKind } from './kinds.js';
import { showLines, showSlides } from './ranges.js';
import { damaged, encrypted } from './refusals.js';

export { type OfficeKind, officeKindOf } from './kinds.js';

const unsupported = (format: string, instead: string): UnreadableDocument =>
  new UnreadableDocument(`The file is ${format}, which cannot be read. Save it as ${instead} and send it again.`);

/** Each format's code and libraries are loaded when the first such file is read. */
async function read(kind: OfficeKind, data: Uint8Array, range: Range, maxCharacters: number): Promise<string> {
  switch (kind) {
    case 'docx':
      return showLines(await (await import('./docx.js')).readDocx(data), range, maxCharacters);
    case 'odt':
      return showLines(await (await import('./odt.js')).readOdt(data), range, maxCharacters);
    case 'eml':
      return showLines(await (await import('./eml.js')).readEml(data), range, maxCharacters);
    case 'msg':
      return showLines((await import('./msg.js')).readMsg(data), range, maxCharacters);
    case 'pptx':
      return showSlides(await (await import('./pptx.js')).readPptx(data), range, maxCharacters);
    case 'odp':
      return showSlides(await (await import('./odp.js')).readOdp(data), range, maxCharacters);
    case 'xlsx':
      return (await import('./xlsx.js')).showXlsx(data, range, maxCharacters);
    case 'ods':
      return (await import('./ods.js')).showOds(data, range, maxCharacters);
    case 'encrypted':
      throw encrypted();
    case 'doc':
      throw unsupported("in Word's old binary format (.doc)", '.docx');
    case 'xls':
      throw unsupported("in Excel's old binary format (.xls)", '.xlsx');
    case 'ppt':
      throw unsupported("in PowerPoint's old binary format (.ppt)", '.pptx');
    case 'xlsb':
      throw unsupported('an Excel binary workbook (.xlsb)', '.xlsx');
  }
}

/**
 * A range of an Office file or a saved email as Markdown, in about `maxCharacters` at most. If some of the file is
 * left, the last line says what, and how to read on.
 */
export async function readOffice(
  kind: OfficeKind,
  data: Uint8Array,
  range: Range,
  maxCharacters: number,
): Promise<string> {
  try {
    return await read(kind, data, range, maxCharacters);
  } catch (error) {
    // The zip, XML and mail parsers throw plain errors at what they cannot make sense of.
    throw error instanceof UnreadableDocument ? error : damaged(error instanceof Error ? error.message : String(error));
  }
}
