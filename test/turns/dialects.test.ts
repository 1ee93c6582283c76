import { expect, onTestFinished } from 'vitest';
import { inTurn, startModel } from '../fakes/model/server.js';
import { test, verdict } from '../support/bot.js';

test('Gemini answers after a tool call, a judge that thinks aloud passes it, and no reasoning is shown', async ({
  startBot,
}) => {
  const call = { reasoning: 'Hidden.', toolCalls: [{ name: 'list_files' }] };
  const gemini = await startModel({
    dialect: 'gemini',
    respond: inTurn(call, { reasoning: 'Hidden.', text: 'There are none' }),
  });
  const doubt = `Hidden. Perhaps ${verdict({ passed: false }).text}`;
  const local = await startModel({ dialect: 'vllm', respond: () => ({ ...verdict(), reasoning: doubt }) });
  onTestFinished(() => Promise.all([gemini.close(), local.close()]));
  const providers = {
    corp: { api: 'openai-chat', baseUrl: gemini.url },
    local: { api: 'openai-chat', baseUrl: local.url },
  };
  const s = await startBot('telegram', {
    config: { providers, models: { main: 'corp/gemini-3-pro', judge: 'local/qwen3' } },
  });

  const place = s.open('How many files are there?');
  await s.sees(place, 'none');
  expect(s.texts(place)).toEqual(['There are none']);
  expect([...gemini.requests, ...local.requests].map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(gemini.requests[1].messages.at(-1)).toMatchObject({
    role: 'tool',
    text: expect.not.stringContaining('Error'),
  });
});
