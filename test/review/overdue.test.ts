import { expect, test } from 'vitest';
import { reminderParts } from '../../libs/review/overdue.js';

const CONSOLE = 'https://agate.example.com';

const review = (folded) => ({
  id: 'abc123',
  turnId: 'def456',
  expiresAt: new Date('2030-01-01T10:00:00Z'),
  item: {
    asker: { person: { id: '1', name: 'an asker' }, address: { platform: 'telegram', chat: '1' } },
    request: 'hello',
    subject: { kind: 'tool', tool: 'bash', args: {}, reason: 'a rule' },
    cardAt: { platform: 'telegram', chat: '-100' },
    folded,
  },
});

const linksIn = (parts) =>
  parts.flatMap(({ content }) =>
    content.doc.children.flatMap(({ children }) => children.flatMap(({ url }) => url ?? [])),
  );

test.for([
  ['an item with a card of its own', undefined, `${CONSOLE}/reviews/abc123`],
  ['items that share a card', true, `${CONSOLE}/reviews`],
])('the reminder of %s links to the console, if its address is set', ([, folded, link]) => {
  expect(linksIn(reminderParts(review(folded), CONSOLE))).toEqual([link]);
  expect(linksIn(reminderParts(review(folded)))).toEqual([]);
});
