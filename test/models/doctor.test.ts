import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkModels } from '../../apps/cli/doctor/models.js';
import { checkMcp } from '../../apps/cli/doctor/tools.js';
import { folder } from '../config/folder.js';
import { startModel } from '../fakes/model/server.js';

/** The findings on a subject, where the provider refuses a request in the words that `refusalOf` gives for its tools. */
async function findingsOf(check, subject, document, refusalOf) {
  const far = await startModel({
    respond: ({ tools }) => {
      const message = refusalOf(tools.map(({ name }) => name));
      return message ? { status: 400, message } : { text: 'OK' };
    },
  });
  onTestFinished(far.close);
  const providers = { own: { api: 'openai-chat', baseUrl: `${far.url}/v1` } };
  const yaml = JSON.stringify({ providers, models: { main: 'own/gpt-5.5' }, ...document });
  const findings = await check(await folder().load({ 'agate.yaml': yaml }));
  return findings.filter((each) => each.subject === subject).map(({ status, message }) => `${status}: ${message}`);
}

test.each([
  'gemma3 does not support tools',
  '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
  'Unknown field: tools',
])('a model that says "%s" fails, unless its agent has no tool', async (words) => {
  const check = (document) => findingsOf(checkModels, 'main model', document, (names) => names.length > 0 && words);
  expect(await check({})).toEqual([expect.stringMatching(/^failed: .*Choose a model that can call them/)]);
  expect(await check({ agents: { default: { tools: { deny: '*' } } } })).toEqual([expect.stringMatching(/^ok: /)]);
});

test("an MCP tool that the provider refuses is named, with the provider's words", async () => {
  const document = {
    mcp: { own: { command: process.execPath, args: resolve('test/tools/mcp/stdio-server.js'), effect: 'read' } },
    agents: { default: { tools: { allow: 'own__*' } } },
  };
  const refusalOf = (names) => names.includes('own__flood') && "Invalid schema for function 'own__flood'";
  expect(await findingsOf(checkMcp, 'MCP tools', document, refusalOf)).toEqual([
    expect.stringMatching(/^warning: .*own__flood, so it is left out\. It said: .*Invalid schema/),
  ]);
});
