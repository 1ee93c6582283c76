import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { catalog } from '../../apps/cli/catalog.js';
import { loadConfig } from '../../libs/config/load.js';
import { createLog } from '../../libs/core/log.js';
import { textOf } from '../../libs/core/messages.js';
import { redactor } from '../../libs/core/secrets.js';
import { builtInTools } from '../../libs/tools/built-in.js';
import { ToolFailure } from '../../libs/tools/tool.js';

export const SECRET = 'sk-not-a-real-key';

/** An installation in a temporary folder, whose tools are called with no executor in between. */
export async function site({ files = {}, agent = {}, config = {}, env = {}, workspace = 'work', options = {} } = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'agate-tools-')));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  const yaml = JSON.stringify({ agents: { default: agent }, ...config });
  for (const [name, content] of Object.entries({ 'agate.yaml': yaml, ...files })) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), content);
  }
  const root = join(dir, workspace);
  await mkdir(root, { recursive: true });

  const logged = [];
  const log = createLog('info', (text) => text, { write: (line) => logged.push(JSON.parse(line)) });
  const tools = (await builtInTools(await loadConfig({ cwd: dir, env, catalog }), log, options))('default');
  const saved = [];
  const context = {
    operationId: 'op',
    workspace: root,
    redact: redactor([SECRET]),
    saveFile: async (name, data) => ({ id: String(saved.push(data)), name, bytes: data.length }),
  };
  const tool = (name) => tools.find((each) => each.name === name);

  /** Any error but a ToolFailure fails the test, since it would leave an effect uncertain. */
  async function call(name, input, signal = new AbortController().signal) {
    const bound = tool(name).bind(input);
    if ('problem' in bound) return { failure: bound.problem };
    try {
      const result = await bound.run(context, signal);
      return { ...result, text: textOf(result.content) };
    } catch (error) {
      if (error instanceof ToolFailure) return { failure: error.message };
      throw error;
    }
  }
  return { dir, root, context, tools, tool, call, logged, saved, read: (name) => readFile(join(dir, name), 'utf8') };
}

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

/** A PDF with one line of text a page. */
export const pdfOf = (...pages) => pdfIn('/Subtype/Type1/BaseFont/Helvetica', pages);

export function pdfIn(font, pages) {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(' ')}]>>`,
    `<</Type/Font${font}>>`,
    ...pages.flatMap((text, at) => {
      const stream = `BT /F 12 Tf 20 100 Td (${text}) Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * at} 0 R>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`);
}
