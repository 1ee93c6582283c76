import { expect, test } from 'vitest';
import { quotable } from '../../libs/admission/text.js';
import { redactor } from '../../libs/core/secrets.js';

const KEY = 'sk-a-long-secret-key';

test.for([
  ['a key', KEY, 'sk-a'],
  ['a sign-in link', `/sign-in?token=${'ab'.repeat(32)}`, 'abab'],
])('%s that the limit cuts in two is still taken out of a quote', ([, secret, start]) => {
  const text = `${'x'.repeat(12_000 - secret.length + 5)}${secret}${'y'.repeat(200)}`;
  const shown = quotable(redactor([KEY]), text);
  expect(shown).not.toContain(start);
  expect(shown).toMatch(/more characters]$/);
});
