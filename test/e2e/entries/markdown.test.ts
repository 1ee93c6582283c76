import { expect, test } from 'vitest';
import { renderMarkdown } from '../../../apps/cli/terminal/markdown.js';
import { paintFor } from '../../../apps/cli/terminal/paint.js';

test('without styles, an answer keeps its marks and sends the terminal no command', async () => {
  expect(await renderMarkdown('a*b*c is **it**\x1b[2J', paintFor({ isTTY: false }))).toBe('a*b*c is **it**⟨U+001B⟩[2J');
});
