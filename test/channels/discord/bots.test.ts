import { expect, test } from 'vitest';
import { WEBHOOK } from '../../fakes/discord/people.js';
import { connectDiscord } from './harness.js';

test("a webhook's embeds and components are its own text", async () => {
  const { listener, hear } = await connectDiscord();
  listener.bots = [WEBHOOK.id];
  const fields = {
    embeds: [{ title: 'Disk full', fields: [{ name: 'Host', value: 'db1' }] }],
    components: [{ type: 1, components: [{ type: 2, label: 'Runbook', url: 'https://example.com/disk' }] }],
  };
  const post = await hear({ text: '', in: 'chat', bot: 'webhook', fields });
  expect(post).toMatchObject({
    fromBot: 'post',
    author: { id: WEBHOOK.id, name: WEBHOOK.username },
    text: '[button: Runbook (https://example.com/disk)]\nDisk full\nHost: db1',
  });
  expect(post.quote).toBeUndefined();
});
