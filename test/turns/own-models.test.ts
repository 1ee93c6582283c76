import { expect } from 'vitest';
import { gate, test } from '../support/bot.js';

test('two agents on different providers answer side by side, and doctor checks each', async ({ startBot }) => {
  const both = gate();
  const s = await startBot('slack', {
    start: false,
    env: { TEAM: 'team-blue-0123' },
    main({ api }, n) {
      if (n === 2) both.open();
      return both.after({ text: `from ${api}` });
    },
  });
  const { asker, reviewer } = s.people;
  await s.configure({
    providers: { corp: { api: 'openai-responses', baseUrl: `${s.model.url}/v1`, headers: { 'X-Team': `\${TEAM}` } } },
    agents: { support: { model: 'corp/big', judge: 'corp/strict', effort: 'low' } },
    bindings: [
      { ...s.binding, users: [asker] },
      { ...s.binding, users: [reviewer], agent: 'support' },
    ],
  });
  await s.start();
  const [first, second] = [s.open('hello', asker), s.open('hello', reviewer)];
  await s.sees(first, 'from anthropic');
  await s.sees(second, 'from openai-responses');

  const calls = s.model.requests.map(({ model, headers, body }) => [model, headers['x-team'], body.reasoning?.effort]);
  expect(calls.sort()).toEqual([
    ['big', 'team-blue-0123', 'low'],
    ['judge', undefined, undefined],
    ['main', undefined, undefined],
    ['strict', 'team-blue-0123', undefined],
  ]);
  const { stdout } = await s.cli('doctor', '--role', 'worker');
  expect(stdout).toMatch(/main model of support.*corp\/big answers.*judge of support.*corp\/strict passes/s);
});
