import { expect, test } from 'vitest';
import { nameOf } from '../../libs/models/catalog.js';
import { lineupsOf } from '../../libs/models/choose.js';
import { folder } from '../config/folder.js';
import { APIS, standIn } from './harness.js';

test.each(APIS)('%s sends the headers, query and body of its provider', async (api) => {
  const provider = {
    headers: { 'X-Team': 'blue', authorization: 'Basic gateway' },
    query: { tenant: 'a&b' },
    body: { metadata: { user_id: 'agate' }, prompt_cache_key: null },
  };
  const { ask, requests } = await standIn(api, [{ text: 'ok' }], { provider });
  await ask({ cacheKey: 'one' });
  const [{ headers, url, body }] = requests;
  expect(headers).toMatchObject({ 'x-team': 'blue', authorization: 'Basic gateway' });
  expect(url).toMatch(/\?tenant=a%26b$/);
  expect(body.metadata).toEqual({ user_id: 'agate' });
  expect(body).not.toHaveProperty('prompt_cache_key');
});

test.each([
  ['anthropic', 'high', { output_config: { effort: 'high' } }],
  ['anthropic', 'none', { output_config: { effort: 'low' } }],
  ['openai-responses', 'minimal', { reasoning: { effort: 'minimal' } }],
])('%s is asked for the effort %s', async (api, effort, fields) => {
  const { ask, requests } = await standIn(api, [{ text: 'ok' }], { retry: { effort } });
  await ask();
  expect(requests[0].body).toMatchObject(fields);
});

const CORP = { corp: { api: 'openai-chat', baseUrl: 'http://127.0.0.1:9' } };

test.each([
  [
    'an agent that names nothing shares the usual models',
    { models: { main: 'corp/a', judge: 'corp/j' }, agents: { one: {}, two: { model: 'corp/b' } } },
    ['default,one corp/a corp/j llm', 'two corp/b corp/j llm'],
  ],
  [
    "with no judge named, an agent's judge comes from its own provider",
    { models: { main: 'corp/a' }, agents: { one: { model: 'anthropic/claude-opus-5-5' } } },
    ['default corp/a corp/a llm', 'one anthropic/claude-opus-5-5 anthropic/claude-sonnet-5 llm'],
  ],
  [
    "with no key and no main model, an agent's model serves",
    { agents: { one: { model: 'corp/b' } } },
    ['default,one corp/b corp/b llm'],
  ],
  [
    "an agent's own judge takes the place of Jev",
    { models: { main: 'corp/a' }, verify: { engine: 'jev' }, agents: { one: { judge: 'corp/j' } } },
    ['default corp/a corp/a jev', 'one corp/a corp/j llm'],
  ],
])('%s', async (_, document, expected) => {
  const config = await folder().load({ 'agate.yaml': JSON.stringify({ providers: CORP, ...document }) });
  const lines = lineupsOf(config).map(
    ({ agents, main, judge, verify }) => `${agents.toSorted()} ${nameOf(main)} ${nameOf(judge)} ${verify.engine}`,
  );
  expect(lines.sort()).toEqual(expected);
});
