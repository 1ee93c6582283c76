import { expect, test } from 'vitest';
import { BUILT_IN_PROVIDERS } from '../../libs/config/providers-schema.js';
import { nameOf } from '../../libs/models/catalog.js';
import { chooseModels } from '../../libs/models/choose.js';
import { openModel } from '../../libs/models/open.js';
import { pricerOf } from '../../libs/models/prices.js';
import { KEY, refOf } from './harness.js';

function chosen(keyed, models = {}) {
  const providers = Object.fromEntries(
    Object.entries(BUILT_IN_PROVIDERS).map(([name, each]) => [
      name,
      { ...each, apiKey: keyed.includes(name) ? KEY : undefined },
    ]),
  );
  const { main, judge } = chooseModels({ providers, models, agents: {} });
  return [main, judge].map(nameOf);
}

test.each([
  [['openai', 'anthropic'], 'anthropic/claude-opus-5-5', 'anthropic/claude-sonnet-5'],
  [['openai'], 'openai/gpt-6-sol', 'openai/gpt-6-sol'],
  [['zai'], 'zai/glm-5.3', 'zai/glm-5.3'],
  [['openrouter'], 'openrouter/openrouter/auto', 'openrouter/openrouter/auto'],
])('with keys for %j, %s answers and %s judges', (keyed, main, judge) => {
  expect(chosen(keyed)).toEqual([main, judge]);
});

test('a named model is never upgraded', () => {
  const names = ['anthropic/claude-opus-4-5', 'openai/gpt-5.4-nano'];
  expect(chosen(['anthropic'], { main: refOf(names[0]), judge: refOf(names[1]) })).toEqual(names);
});

test('with no key at all, the variables are named', () => {
  expect(() => chosen([])).toThrow(/ANTHROPIC_API_KEY, OPENAI_API_KEY, ZAI_API_KEY, OPENROUTER_API_KEY/);
});

test.each([
  ['other/m', {}, /no known provider.*local/],
  ['local/m', { apiKeyEnv: 'LOCAL_KEY' }, /Set LOCAL_KEY/],
  ['local/m', { apiKeyEnv: 'LOCAL_KEY', apiKey: 'sk-…abc' }, /Copy the key again/],
])('%s with %j is not opened', async (name, key, remedy) => {
  const providers = { local: { api: 'openai-chat', baseUrl: 'http://127.0.0.1:1/v1', ...key } };
  await expect(openModel(refOf(name), { providers, modelInfo: {} })).rejects.toThrow(remedy);
});

const usage = (inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens = 0) => ({
  inputTokens,
  cacheReadTokens,
  cacheWriteTokens,
  outputTokens,
});

test('each kind of token has its listed price, under a dated id too', async () => {
  const price = await pricerOf(refOf('anthropic/claude-haiku-4-5-20251001'), undefined);
  expect([usage(1e6), usage(0, 1e6), usage(0, 0, 1e6), usage(0, 0, 0, 1e6)].map(price)).toEqual([1, 0.1, 1.25, 5]);
});

test('a long prompt is priced at its tier', async () => {
  const price = await pricerOf(refOf('openai/gpt-5.4'), undefined);
  expect([usage(100_000), usage(400_000)].map(price)).toEqual([0.25, 2]);
});

test.each(['anthropic/claude-sonnet-4-5-next', 'openai/gpt-4o-unheard-of', 'local/gpt-5.4'])(
  'no price is guessed for %s',
  async (name) => {
    expect(await pricerOf(refOf(name), undefined)).toBeUndefined();
  },
);

const cloud = (kind) => ({ api: 'anthropic', baseUrl: 'http://127.0.0.1:1', cloud: { kind } });

test.each([
  ['bedrock', 'global.anthropic.claude-sonnet-5-v1:0', 2],
  ['bedrock', 'us.anthropic.claude-sonnet-5-v1:0', 2.2],
  [
    'bedrock',
    'arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0',
    1.1,
  ],
  ['bedrock', 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2c3', undefined],
  ['vertex', 'claude-haiku-4-5@20251001', 1],
  ['vertex', 'claude-sonnet-5-5-next', undefined],
  ['foundry', 'claude-sonnet-5', 2],
  ['azure', 'gpt-6-sol', 2],
  ['azure', 'our-deployment', undefined],
])('on %s, a million input tokens of %s cost %s', async (kind, id, usd) => {
  const price = await pricerOf({ provider: 'own', id }, undefined, cloud(kind));
  expect(price && Number((price(usage(1000)) * 1000).toFixed(6))).toBe(usd);
});

test.each(['openai/whisper-1', 'openai/gpt-4o-transcribe'])('a minute of audio has its price on %s', async (name) => {
  expect((await pricerOf(refOf(name), undefined))(usage(1000))).toBeCloseTo(0.006, 9);
});
