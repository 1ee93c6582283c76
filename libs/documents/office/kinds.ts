import { extname } from 'node:path';

type Readable = 'docx' | 'xlsx' | 'pptx' | 'odt' | 'ods' | 'odp' | 'eml' | 'msg';
/** These are recognised only so that the refusal can name them. */
type Refused = 'encrypted' | 'doc' | 'xls' | 'ppt' | 'xlsb';
export type OfficeKind = Readable | Refused;

const ZIP = Buffer.from('PK\x03\x04');
const ZIP_END = Buffer.from('PK\x05\x06');
const COMPOUND_FILE = Buffer.from('d0cf11e0a1b11ae1', 'hex');

const ZIPPED: { kind: OfficeKind; sign: RegExp; extension: RegExp }[] = [
  { kind: 'docx', sign: /[^/\w]word[/\\]document\d*\.xml/, extension: /^\.do[ct][xm]$/ },
  { kind: 'xlsx', sign: /[^/\w]xl[/\\]workbook\d*\.xml/, extension: /^\.xl[st][xm]$/ },
  { kind: 'xlsb', sign: /[^/\w]xl[/\\]workbook\.bin/, extension: /^\.xlsb$/ },
  { kind: 'pptx', sign: /[^/\w]ppt[/\\]presentation\d*\.xml/, extension: /^\.p(pt|ps|ot)[xm]$/ },
  { kind: 'odt', sign: /opendocument\.text/, extension: /^\.o[dt]t$/ },
  { kind: 'ods', sign: /opendocument\.spreadsheet/, extension: /^\.o[dt]s$/ },
  { kind: 'odp', sign: /opendocument\.presentation/, extension: /^\.o[dt]p$/ },
];

/** The stream that marks each kind of compound file. An email comes first, since it may hold any of the others. */
const STREAMS: [string, OfficeKind][] = [
  ['__properties_version1.0', 'msg'],
  ['EncryptedPackage', 'encrypted'],
  ['PowerPoint Document', 'ppt'],
  ['WordDocument', 'doc'],
  ['Workbook', 'xls'],
  ['Book', 'xls'],
];

/** A zip's list of entries, which is at its end. If that is cut off, the names are sought among the entries. */
function zipDirectory(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(ZIP_END);
  if (end < 0 || end + 16 > bytes.length) return bytes;
  return bytes.subarray(Math.max(0, end - bytes.readUInt32LE(end + 12)), end);
}

/** OpenDocument's media type. It should be the first entry, and not packed, but some programs pack it like any other. */
async function statedType(bytes: Buffer, directory: string): Promise<string | undefined> {
  const stored = /^.{30}mimetype.{0,64}?(application\/[\w.-]+)/s.exec(bytes.toString('latin1', 0, 200))?.[1];
  if (stored || !directory.includes('\0mimetype')) return stored;
  try {
    for await (const text of (await (await import('./zip.js')).openZip(bytes)).text('mimetype')) return text;
  } catch {
    // The name decides, and the reading will say what is wrong.
  }
  return undefined;
}

/** OpenDocument states its type. Office Open XML is known by the name of its main part. */
async function zippedKind(bytes: Buffer, extension: string): Promise<OfficeKind | undefined> {
  const directory = zipDirectory(bytes).toString('latin1');
  const signs = (await statedType(bytes, directory)) ?? directory;
  return (ZIPPED.find(({ sign }) => sign.test(signs)) ?? ZIPPED.find((each) => each.extension.test(extension)))?.kind;
}

function compoundKind(bytes: Buffer): OfficeKind | undefined {
  return STREAMS.find(([name]) => bytes.includes(`${name}\0`, 0, 'utf16le'))?.[1];
}

/** A note that starts with "From:" and "Subject:" is no email. It takes a header that only mail programs write. */
function isEmail(bytes: Buffer, extension: string): boolean {
  const [headers = ''] = bytes.toString('latin1', 0, 65_536).split(/\r?\n\r?\n/, 1);
  if (!/^(\xef\xbb\xbf)?[\w-]+:/.test(headers)) return extension === '.eml' && headers.startsWith('From ');
  return extension === '.eml' || (/^From:/im.test(headers) && /^(Message-ID|MIME-Version|Received):/im.test(headers));
}

/** Tells an Office file or a saved email by its content. The name decides only where the content leaves it open. */
export async function officeKindOf(data: Uint8Array, name = ''): Promise<OfficeKind | undefined> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const extension = extname(name).toLowerCase();
  const startsWith = (magic: Buffer): boolean => magic.equals(bytes.subarray(0, magic.length));
  if (startsWith(ZIP)) return zippedKind(bytes, extension);
  if (startsWith(COMPOUND_FILE)) return compoundKind(bytes);
  return isEmail(bytes, extension) ? 'eml' : undefined;
}
