import { expect, test } from 'vitest';
import { answerParts } from '../../libs/turns/answer-parts.js';
import { PLATFORMS, shownPages } from '../channels/markdown/shown.js';

async function partsOf(platform, answer, buttons?) {
  const asker = { person: { id: '1', name: 'an asker' }, address: { platform, chat: '1' } };
  const turn = { opening: { id: 't', asker, trigger: { kind: 'chat' }, questionId: '7' }, progress: {} };
  const draft = { state: { turns: [turn], messages: [] } };
  const parts = await answerParts({ sessionId: 's' }, draft, turn, { files: [], ...answer }, buttons);
  return parts.map(({ content }) => content);
}

test.for(PLATFORMS)("%s: a reviewer's name stays text, and their answer is Markdown", async (platform) => {
  const [{ doc }] = await partsOf(platform, { by: 'person', author: '_x_ [y](z) <@1>', text: 'At **eight**.' });
  expect(shownPages(platform, doc)[0].bold).toEqual(['Answer from _x_ [y](z) <@1>', 'eight']);
});

test('a long answer replies with its first page, and has its buttons under the last, ahead of its files', async () => {
  const buttons = [{ label: '👍', data: 'up:t' }];
  const parts = await partsOf(
    'discord',
    { by: 'judge', text: 'word '.repeat(500), files: [{ name: 'a.txt' }] },
    buttons,
  );
  expect(parts.map(({ kind, replyTo, buttons }) => [kind, replyTo, buttons])).toEqual([
    ['message', '7', undefined],
    ['message', undefined, buttons],
    ['file', undefined, undefined],
  ]);
});
