import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { VENDORS } from '../../libs/models/catalog.js';
import { pricerOf } from '../../libs/models/prices.js';
import { probeModel } from '../../libs/models/probe.js';
import { traitsOf } from '../../libs/models/traits.js';
import { sendJson, serve } from '../fakes/http.js';
import { startModel } from '../fakes/model/server.js';
import { KEY, refOf } from './harness.js';

const local = { api: 'openai-chat', baseUrl: 'http://127.0.0.1:1/v1' };
const PROVIDERS = {
  own: local,
  aws: { ...local, api: 'anthropic', cloud: { kind: 'bedrock', region: 'us-east-1' } },
  gcp: { ...local, api: 'anthropic', cloud: { kind: 'vertex', region: 'global', project: 'p' } },
};

/** The four traits, and then their sources. */
async function assumed(name, overrides = {}, providers = PROVIDERS) {
  const { traits, sources } = await traitsOf(refOf(name), { providers, modelInfo: { [name]: overrides } });
  return [...Object.values(traits), [...new Set(Object.values(sources))].join(' ')];
}

test.each([
  ['anthropic/claude-haiku-4-5-20251001', [200_000, 32_000, true, true, 'catalog']],
  ['anthropic/claude-unheard-of', [200_000, 32_000, true, true, 'family']],
  ['anthropic/claude-3-haiku-20240307', [200_000, 4096, true, false, 'table family']],
  ['anthropic/other', [200_000, 8192, true, false, 'default']],
  ['openai/gpt-6.1-sol', [1_050_000, 32_000, true, true, 'table family']],
  ['openai/gpt-9-unheard-of', [400_000, 32_000, true, true, 'family']],
  ['openai/gpt-4o', [128_000, 16_384, true, true, 'table family']],
  ['openai/constructor', [128_000, 8192, false, false, 'default']],
  ['own/gpt-35-turbo', [128_000, 8192, false, false, 'default']],
  ['own/gpt-oss:20b', [128_000, 8192, false, false, 'default']],
  ['own/gpt-6-sol', [1_050_000, 32_000, true, true, 'catalog']],
  ['own/anthropic/claude-opus-4.8', [1_000_000, 32_000, true, true, 'catalog']],
  ['gcp/claude-haiku-4-5@20251001', [200_000, 32_000, true, true, 'catalog']],
  ['aws/us.anthropic.claude-sonnet-5-v1:0', [1_000_000, 32_000, true, false, 'catalog']],
  [
    'aws/arn:aws:bedrock:us-east-1:123456789012:inference-profile/us-gov.anthropic.claude-haiku-4-5-20251001-v1:0',
    [200_000, 32_000, true, false, 'catalog'],
  ],
])('the traits of %s', async (name, expected) => {
  expect(await assumed(name)).toEqual(expected);
});

test.each([
  ['own/llama', { contextTokens: 8000, images: true }, [8000, 2000, true, false, 'modelInfo default']],
  ['own/llama', { replySchema: true }, [128_000, 8192, false, true, 'default modelInfo']],
  [
    'own/gpt-6-sol',
    { replySchema: false, maxOutputTokens: 500_000 },
    [1_050_000, 500_000, true, false, 'catalog modelInfo'],
  ],
])('%s takes %j from modelInfo', async (name, overrides, expected) => {
  expect(await assumed(name, overrides)).toEqual(expected);
});

test("a listed model keeps its traits under any provider's way of writing its id", async () => {
  const ids = fc.constantFrom(...Object.keys(VENDORS.get('anthropic').models));
  const before = fc.constantFrom(
    '',
    'anthropic/',
    'anthropic.',
    'eu.anthropic.',
    'arn:aws:bedrock:r::foundation-model/anthropic.',
  );
  const after = fc.constantFrom('', '-20270101', '@20270101', '-v1:0', '-20270101-v2:0', ':beta');
  const holds = fc.asyncProperty(before, ids, after, async (prefix, id, suffix) => {
    expect(await assumed(`own/${prefix}${id}${suffix}`)).toEqual(await assumed(`anthropic/${id}`));
  });
  await fc.assert(holds, { seed: 7 });
});

const LISTING = {
  data: [
    { id: 7 },
    {
      id: 'acme/seer',
      context_length: 500_000,
      top_provider: { context_length: 300_000, max_completion_tokens: 20_000 },
      architecture: { input_modalities: ['text', 'image'] },
      supported_parameters: ['tools', 'structured_outputs'],
      pricing: { prompt: '0.000003', completion: '0.000009' },
    },
    { id: 'acme/router', context_length: null, pricing: { prompt: '-1', completion: '-1' } },
    { id: 'acme/gift', pricing: { prompt: '0', completion: '0' } },
  ],
};

async function openRouter(status = 200, listing = LISTING) {
  const asked = vi.fn((_req, res) => sendJson(res, status, listing));
  const server = await serve(asked);
  onTestFinished(server.close);
  const openrouter = { api: 'openai-chat', baseUrl: `${server.url}/api/v1`, apiKey: KEY };
  const usage = { inputTokens: 1000, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 1000 };
  return {
    asked,
    traits: (id) => assumed(`openrouter/${id}`, {}, { openrouter }),
    /** Of a million tokens in and a million out. */
    async price(id) {
      const price = await pricerOf({ provider: 'openrouter', id }, undefined, openrouter);
      return price && Math.round(price(usage) * 1000);
    },
  };
}

test("OpenRouter's listing gives traits and prices, and is asked for once", async () => {
  const { traits, price, asked } = await openRouter();
  for (const id of ['acme/seer', 'acme/seer:nitro'])
    expect(await traits(id)).toEqual([300_000, 20_000, true, true, 'listing']);
  const ids = ['acme/seer', 'acme/seer:nitro', 'acme/router', 'acme/unlisted', 'acme/gift', 'acme/seer:free'];
  expect(await Promise.all(ids.map(price))).toEqual([12, 30, 30, 30, undefined, undefined]);
  expect(asked.mock.calls.map(([{ url }]) => url)).toEqual(['/api/v1/models']);
});

test('a router needs no listing, and is reserved at the assumed price', async () => {
  const { traits, price, asked } = await openRouter();
  expect(await traits('openrouter/auto')).toEqual([128_000, 32_000, true, false, 'catalog']);
  expect([await price('openrouter/auto'), await price('openrouter/free')]).toEqual([30, undefined]);
  expect(asked).not.toHaveBeenCalled();
});

test.each([
  [500, {}],
  [200, { data: 'none' }],
])('when the listing gives %i %j, the catalog and the table stand in', async (status, listing) => {
  const { traits, price } = await openRouter(status, listing);
  expect(await traits('anthropic/claude-haiku-4.5')).toEqual([200_000, 32_000, true, true, 'catalog']);
  expect(await price('anthropic/claude-haiku-4.5')).toBe(6);
});

test('a probe says what is assumed, and its fix ends the warning', async () => {
  const far = await startModel();
  onTestFinished(far.close);
  const providers = { own: { api: 'openai-chat', baseUrl: `${far.url}/v1` } };
  const probe = (modelInfo) => probeModel('main model', refOf('own/qwen3:8b'), { providers, modelInfo });

  const { status, message } = await probe({ 'own/qwen3:8b': { contextTokens: 64_000 } });
  expect(status).toBe('warning');
  expect(message).toContain(
    '64,000 tokens of context (from modelInfo); 8,192 tokens of output, no images, no reply schema (guessed)',
  );
  const fix = parse(message.split('agate.yaml: ')[1]).modelInfo['own/qwen3:8b'];
  expect(await probe({ 'own/qwen3:8b': { contextTokens: 64_000, ...fix } })).toMatchObject({ status: 'ok' });
});
