// node bench/workbooks.js [ROWS...], after a build. Times the reading of XLSX and ODS workbooks of that many rows, or
// of 100,000 and 1,000,000. Each reading has a new process, with the heap that Agate gives its parser.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { constants, deflateRawSync } from 'node:zlib';
import { PARSER_HEAP_MIB, READING_CHARACTERS } from '../dist/libs/documents/limits.js';

const REGIONS = ['North', 'South', 'East', 'West'];

/** Eight columns. Each order has a name of its own, so there are as many shared strings as rows. */
const orderOf = (row) => ({
  name: `order-${row}`,
  region: row % REGIONS.length,
  day: row % 1000,
  numbers: [row % 17, ((row * 7919) % 100_000) / 100, ((row * 31) % 100) / 100, row % 5000, (row * 104_729) % 99_991],
});

function* repeat(count, start, each, end) {
  yield start;
  for (let from = 1; from <= count; from += 1000) {
    yield Array.from({ length: Math.min(1000, count - from + 1) }, (_, at) => each(from + at, orderOf(from + at))).join(
      '',
    );
  }
  yield end;
}

const xlsxRow = (row, { region, day, numbers }) =>
  `<row r="${row}" spans="1:8"><c r="A${row}" t="s"><v>${row + REGIONS.length - 1}</v></c><c r="B${row}" t="s"><v>${region}</v></c>` +
  `<c r="C${row}" s="1"><v>${45_000 + day}</v></c>${numbers.map((value, at) => `<c r="${'DEFGH'[at]}${row}"><v>${value}</v></c>`).join('')}</row>`;

const odsCell = (type, attribute, value) =>
  `<table:table-cell office:value-type="${type}"${attribute && ` office:${attribute}="${value}"`}><text:p>${value}</text:p></table:table-cell>`;

const odsRow = (_, { name, region, day, numbers }) =>
  `<table:table-row>${odsCell('string', '', name)}${odsCell('string', '', REGIONS[region])}` +
  odsCell('date', 'date-value', new Date(Date.UTC(2023, 2, 15 + day)).toISOString().slice(0, 10)) +
  `${numbers.map((value) => odsCell('float', 'value', value)).join('')}</table:table-row>`;

const sharedString = (text) => `<si><t>${text}</t></si>`;
const relationship = (type) => `<Relationship Id="${type}" Type="relationships/${type}" Target="${type}.xml"/>`;

const PARTS = {
  xlsx: (rows) => ({
    'xl/workbook.xml': ['<workbook><sheets><sheet name="Orders" r:id="worksheet"/></sheets></workbook>'],
    'xl/_rels/workbook.xml.rels': [
      `<Relationships>${['worksheet', 'styles', 'sharedStrings'].map(relationship).join('')}</Relationships>`,
    ],
    'xl/styles.xml': ['<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'],
    'xl/sharedStrings.xml': repeat(
      rows,
      `<sst>${REGIONS.map(sharedString).join('')}`,
      (_, { name }) => sharedString(name),
      '</sst>',
    ),
    'xl/worksheet.xml': repeat(rows, '<worksheet><sheetData>', xlsxRow, '</sheetData></worksheet>'),
  }),
  ods: (rows) => ({
    'content.xml': repeat(
      rows,
      '<office:document-content><table:table table:name="Orders">',
      odsRow,
      '</table:table></office:document-content>',
    ),
  }),
};

/** Writes a zip, and returns its packed and unpacked sizes in MiB. */
async function writeZip(path, parts) {
  const { Zip, ZipPassThrough } = await import('fflate');
  const packed = [];
  const zip = new Zip((_, chunk) => packed.push(chunk));
  let unpacked = 0;
  for (const [name, texts] of Object.entries(parts)) {
    // Node's own deflate is several times faster than fflate's.
    const entry = Object.assign(new ZipPassThrough(name), { compression: 8 });
    entry.process = (chunk, isLast) =>
      entry.ondata(
        null,
        deflateRawSync(chunk, { level: 3, finishFlush: isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH }),
        isLast,
      );
    zip.add(entry);
    for (const text of texts) {
      unpacked += text.length;
      entry.push(Buffer.from(text));
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  const file = Buffer.concat(packed);
  writeFileSync(path, file);
  return [file.length, unpacked].map((bytes) => Math.round(bytes / 2 ** 20));
}

/** Runs in the new process. The time includes loading the parser. */
async function readOnce(kind, path, from) {
  const data = readFileSync(path);
  const start = performance.now();
  const { readOffice } = await import('../dist/libs/documents/office/index.js');
  const text = await readOffice(kind, data, { from }, READING_CHARACTERS);
  if (!text.includes(`| ${from} | order-${from} |`)) throw new Error(`Row ${from} is not in the reading.`);
  const seconds = (performance.now() - start) / 1000;
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  console.log(JSON.stringify({ seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, mib: maxRSS / 1024 }));
}

function measure(kind, path, from) {
  const command = [`--max-old-space-size=${PARSER_HEAP_MIB}`, import.meta.filename, '--read', kind, path, from];
  const { seconds, cpuSeconds, mib } = JSON.parse(execFileSync(process.execPath, command));
  return `${seconds.toFixed(1)} s (CPU ${cpuSeconds.toFixed(1)} s), ${Math.round(mib)} MiB`;
}

async function main(sizes) {
  const folder = mkdtempSync(join(tmpdir(), 'agate-workbooks-'));
  try {
    console.log('| Format | Rows | File | Unpacked | First rows | Last rows |\n|---|---|---|---|---|---|');
    for (const [kind, partsOf] of Object.entries(PARTS)) {
      for (const rows of sizes) {
        const path = join(folder, `orders.${kind}`);
        const [packed, unpacked] = await writeZip(path, partsOf(rows));
        const [first, last] = [1, Math.max(rows - 99, 1)].map((from) => measure(kind, path, from));
        console.log(
          `| ${kind.toUpperCase()} | ${rows.toLocaleString('en')} | ${packed} MiB | ${unpacked} MiB | ${first} | ${last} |`,
        );
      }
    }
    console.log(`\nNode ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const args = process.argv.slice(2);
if (args[0] === '--read') await readOnce(args[1], args[2], Number(args[3]));
else await main(args.length > 0 ? args.map(Number) : [100_000, 1_000_000]);
