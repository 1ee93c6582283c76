import { readFileSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import sharp from 'sharp';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { findSandbox } from '../../libs/tools/shell/sandbox.js';
import { sendFile } from '../gateway/people.js';
import { promptOf, test, toolResults, verdict } from '../support/bot.js';

const inExample = (name) => readFileSync(join('examples/analyst', name), 'utf8');

const REVENUE = { North: 30, South: 12, West: 21 };

function workbook() {
  const types = 'http://schemas.openxmlformats.org';
  const relation = (type, target) =>
    `<Relationships xmlns="${types}/package/2006/relationships"><Relationship Id="rId1" Type="${types}/officeDocument/2006/relationships/${type}" Target="${target}"/></Relationships>`;
  const rows = Object.entries(REVENUE).map(
    ([region, revenue], at) =>
      `<row r="${at + 1}"><c r="A${at + 1}" t="inlineStr"><is><t>${region}</t></is></c><c r="B${at + 1}"><v>${revenue}</v></c></row>`,
  );
  const parts = {
    '[Content_Types].xml': `<Types xmlns="${types}/package/2006/content-types"><Override PartName="/xl/workbook.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/></Types>`,
    '_rels/.rels': relation('officeDocument', 'xl/workbook.xml'),
    'xl/_rels/workbook.xml.rels': relation('worksheet', 'worksheets/sheet1.xml'),
    'xl/workbook.xml': `<workbook xmlns="${types}/spreadsheetml/2006/main" xmlns:r="${types}/officeDocument/2006/relationships"><sheets><sheet name="Sales" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/worksheets/sheet1.xml': `<worksheet xmlns="${types}/spreadsheetml/2006/main"><sheetData>${rows.join('')}</sheetData></worksheet>`,
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))));
}

/** Stands in for matplotlib. It writes a PNG with one row of pixels for each argument, black for that length. */
const BARS = `#!/usr/bin/env node
const { crc32, deflateSync } = require('node:zlib');
const bars = process.argv.slice(2).map(Number);
const int = (n) => Buffer.from(n.toString(16).padStart(8, '0'), 'hex');
const chunk = (type, ...data) => {
  const body = Buffer.concat([Buffer.from(type), ...data]);
  return Buffer.concat([int(body.length - 4), body, int(crc32(body))]);
};
const rows = bars.map((length) => Buffer.alloc(41, 255).fill(0, 0, 1 + length));
process.stdout.write(Buffer.concat([
  Buffer.from('89504e470d0a1a0a', 'hex'),
  chunk('IHDR', int(40), int(bars.length), Buffer.from([8, 0, 0, 0, 0])),
  chunk('IDAT', deflateSync(Buffer.concat(rows))),
  chunk('IEND'),
]));`;

async function barsIn(png) {
  const { data, info } = await sharp(png).greyscale().raw().toBuffer({ resolveWithObject: true });
  return Array.from({ length: info.height }, (_, row) => data.subarray(row * info.width).indexOf(255));
}

/** It reads the workbook and draws what it read, the first time in the wrong order. Its words are right both times. */
function analyst(request, n) {
  const call = (name, input) => ({ toolCalls: [{ name, input }] });
  if (n === 1) return call('read_file', { path: /uploads\/\S+\.xlsx/.exec(promptOf(request))[0] });
  const sheet = toolResults(request)[0].text;
  const figures = Object.keys(REVENUE).map((region) => new RegExp(`${region}\\D+(\\d+)`).exec(sheet)[1]);
  const draw = (bars) => call('run_bash', { command: `bars ${bars.join(' ')} > chart.png` });
  const answer = [call('send_file', { path: 'chart.png' }), { text: 'North leads, with 30.' }];
  return [draw(figures.toReversed()), ...answer, draw(figures), ...answer][n - 2];
}

const chartIn = ({ messages }) => Buffer.from(messages[0].images.at(-1).split(',')[1], 'base64');

/** It goes by the picture alone. */
async function judge(request) {
  const isRight = String(await barsIn(chartIn(request))) === String(Object.values(REVENUE));
  return verdict(isRight ? {} : { passed: false, misses: ['The bars are in the wrong order.'], retryable: true });
}

test.runIf('bwrap' in (await findSandbox()))(
  'a workbook is answered with a chart that the judge has seen, and a wrong chart under right words is not sent',
  async ({ startBot }) => {
    const config = parse(inExample('agate.yaml'));
    // Some builds of Node keep their libraries beside `bin`.
    config.agents.default.shell.folders.push(dirname(dirname(process.execPath)));
    const files = { 'AGENT.md': inExample('AGENT.md'), '.venv/bin/bars': BARS };
    const s = await startBot('telegram', { config, files, main: analyst, judge, start: false });
    await chmod(join(s.dir, '.venv/bin/bars'), 0o755);
    await s.start();

    const place = sendFile(s, 'telegram', { name: 'sales.xlsx', data: workbook() }, 'Chart the revenue by region');
    await s.sees(place, 'North leads');
    await s.settled();

    const judged = s.asked('judge');
    expect(await Promise.all(judged.map((each) => barsIn(chartIn(each))))).toEqual([
      [21, 12, 30],
      [30, 12, 21],
    ]);
    expect(promptOf(judged[1])).toContain('from its file "chart.png"');
    expect(s.shown(place).flatMap((message) => message.files?.map(({ data }) => data) ?? message.data ?? [])).toEqual([
      chartIn(judged[1]),
    ]);
    for (const [, tool] of inExample('AGENT.md').matchAll(/`(\w+_\w+)`/g))
      expect(s.asked('main')[0].tools.map((each) => each.name ?? each)).toContain(tool);
  },
);
