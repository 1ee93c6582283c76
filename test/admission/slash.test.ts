import { expect } from 'vitest';
import { slash, THREADED, told } from '../gateway/people.js';
import { PLATFORMS, test } from '../support/bot.js';
import { startHelpDesk } from '../support/help-desk.js';

test.for(PLATFORMS)('%s: /human with words hands those words over', async (platform, { startBot }) => {
  const s = await startBot(platform);
  slash(s, platform, 'human', 'Where is the VPN guide?');
  await s.until(() => s.desk().length + s.model.requests.length > 0);
  expect(s.model.requests).toEqual([]);
  expect((await s.card('Answer')).text).toMatch(/Request\W+Where is the VPN guide\?/);
  const { thread } = await told(s, platform, 'passed this on');
  if (THREADED.includes(platform)) expect(thread).toBe((await told(s, platform, 'VPN guide')).id);
});

test.for(THREADED)(
  '%s: in shadow, a question by slash command is told of the trial',
  async (platform, { startBot }) => {
    const s = await startHelpDesk(startBot, platform, { binding: { delivery: 'shadow' } });
    for (const [at, given] of [['ask', 'Is there parking?'], ['human']].entries()) {
      slash(s, platform, ...given);
      const { text, visibleTo } = await s.until(() => s.server.messages()[at]);
      expect([text, visibleTo]).toEqual([expect.stringContaining('on trial'), s.people.asker]);
    }
    expect(s.server.messages()).toHaveLength(2);
  },
);
