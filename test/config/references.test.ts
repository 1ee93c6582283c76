import fc from 'fast-check';
import { expect, test } from 'vitest';
import { requireVariables } from '../../libs/config/load.js';
import { fillReferences } from '../../libs/config/references.js';
import { variablesOf } from '../../libs/config/variables.js';
import { folder } from './folder.js';

const NAME = `\${NAME}`;
const URL = `https://example.org/${NAME}`;
const own = (more) => ({ providers: { corp: { api: 'openai-chat', baseUrl: 'https://example.org', ...more } } });

test.each([
  ['providers.corp.baseUrl', own({ baseUrl: URL })],
  ['providers.corp.headers.X-Team', own({ headers: { 'X-Team': NAME } })],
  ['providers.corp.query.key', own({ query: { key: NAME } })],
  ['providers.corp.body.user.ids[0]', own({ body: { user: { ids: [NAME] } } })],
  ['mcp.a.url', { mcp: { a: { url: URL } } }],
  ['mcp.a.args[1]', { mcp: { a: { command: 'node', args: ['--key', NAME] } } }],
  ['web.search.url', { web: { search: { engine: 'searxng', url: URL } } }],
  ['knowledge.a.sitemap', { knowledge: { a: { sitemap: URL } } }],
])('%s is filled in and redacted, and named when its variable is not set', async (key, document) => {
  const { load } = folder();
  const { secrets, unset, ...filled } = await load({ 'agate.yaml': JSON.stringify(document) }, { NAME: 'sesame-123' });
  expect([secrets, unset]).toEqual([['sesame-123'], []]);
  expect(JSON.stringify(filled)).toContain('sesame-123');
  const lacking = await load();
  expect(() => requireVariables(lacking)).toThrow(`${key}: The variable NAME is not set`);
});

test("a name in a server's own env is left for the server to fill in", async () => {
  const server = { command: 'sh', args: ['-c', `echo ${NAME}`], env: { NAME: 'its own' } };
  const { mcp, unset } = await folder().load({ 'agate.yaml': JSON.stringify({ mcp: { a: server } }) });
  expect([mcp.a.transport.args, unset]).toEqual([server.args, []]);
});

test('a value is filled in as it is, whatever it holds', () => {
  const piece = fc.constantFrom('$&', '$1', NAME, `\${OTHER}`, '"', ': ', 'x');
  const values = fc.array(piece, { minLength: 1 }).map((pieces) => `<${pieces.join('')}>`);
  fc.assert(
    fc.property(values, (value) => {
      const { document } = fillReferences(own({ query: { q: NAME } }), variablesOf({ NAME: value }, '.env', ''));
      expect(document.providers.corp.query.q).toBe(value);
    }),
    { seed: 1 },
  );
});

test("a provider's body keeps its numbers, flags and nulls", async () => {
  const yaml = `providers:
  corp:
    api: openai-chat
    baseUrl: https://example.org
    body: { temperature: 0.2, user: "007", stream_options: null, provider: { zdr: true } }`;
  const { providers } = await folder().load({ 'agate.yaml': yaml });
  expect(providers.corp.body).toEqual({ temperature: 0.2, user: '007', stream_options: null, provider: { zdr: true } });
});

test.each([
  [own({ body: { model: 'other' } }), 'providers.corp.body.model: Agate sets this field itself'],
  [own({ headers: { 'X-Team': `\${NAME:-none}` } }), `Only ${NAME} can be filled in`],
  [own({ region: 'eu-west-1' }), 'A region goes with cloud'],
  [{ providers: { corp: { cloud: 'vertex', region: 'global' } } }, 'providers.corp.project: Missing'],
  [{ providers: { corp: { cloud: 'bedrock', region: 'us-east-1', api: 'openai-chat' } } }, 'speaks anthropic'],
  [{ agents: { a: { model: 'crop/m' } }, ...own() }, 'agents.a.model'],
  [{ agents: { a: { effort: 'lots' } } }, 'agents.a.effort'],
])('%j is refused', async (document, problem) => {
  expect(await folder().problems({ 'agate.yaml': JSON.stringify(document) })).toEqual([
    expect.stringContaining(problem),
  ]);
});

test.each([
  ['models.main', { models: { main: `openai/\${NAME}` } }],
  ['providers.own.project', { providers: { own: { cloud: 'vertex', region: 'global', project: `\${NAME}` } } }],
])('a reference in %s is refused, and not sent as it stands', async (key, document) => {
  const loading = folder().load({ 'agate.yaml': JSON.stringify(document) }, { NAME: 'a-name' });
  await expect(loading).rejects.toThrow(`${key}: \${NAME} is not filled in here`);
});
