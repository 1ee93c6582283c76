import { readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { test, toolResults } from '../support/bot.js';

const EXAMPLE = 'examples/help-desk';
const yaml = readFileSync(`${EXAMPLE}/agate.yaml`, 'utf8');
const guide = readFileSync('docs/help-desk.md', 'utf8');
const [HOTEL, BIKE] = ['What is the limit for a hotel?', 'Where can I park my bike?'];

/** It searches for the question, and answers only from the first passage. */
function main(request) {
  const call = (name, input) => ({ toolCalls: [{ name, input }] });
  const query = [HOTEL, BIKE].find((question) => request.messages[0].text.includes(question));
  const [found, handedOver] = toolResults(request);
  if (!query) return call('stay_silent', {});
  if (!found) return call('search_knowledge', { query });
  if (found.text.includes('$180 a night')) return { text: 'A hotel may cost up to $180 a night. [S1]' };
  if (found.text.includes('courtyard')) return { text: 'The rack is in the courtyard. [S1]' };
  return handedOver ? call('stay_silent', {}) : call('ask_human', { summary: 'The handbook does not say.' });
}

test('the guide holds for its example, from shadow through approve to auto', async ({ startBot }) => {
  expect(guide).toContain(yaml.slice(yaml.indexOf('knowledge:')));
  for (const question of [HOTEL, BIKE]) expect(guide).toContain(question);
  const s = await startBot('slack', { main, start: false });
  await cp(EXAMPLE, s.dir, { recursive: true });
  const { bindings, ...example } = parse(yaml);
  const setDelivery = (delivery) =>
    s.configure({ ...example, bindings: [{ ...bindings[0], chat: s.binding.chat, delivery }], review: s.review });
  const ask = (text) => s.server.say({ user: s.people.stranger, channel: s.server.channels[0], text }).thread;

  await setDelivery(bindings[0].delivery);
  expect(await s.cli('knowledge', 'sync')).toMatchObject({ code: 0, stdout: expect.stringContaining('3 documents') });
  expect((await s.cli('knowledge', 'search', 'refund')).stdout).toContain('expenses.md');

  await s.start();
  const inShadow = [ask('Lunch, anyone?'), ask(HOTEL)];
  await s.card('Right');
  await s.settled();
  expect(s.desk().map(({ text }) => text)).toEqual([expect.stringContaining('expenses.md')]);
  expect(inShadow.flatMap(s.texts)).toEqual([]);

  await s.restart('stop', () => setDelivery('approve'));
  const approved = ask(HOTEL);
  const card = await s.card('Approve');
  expect(s.texts(approved)).toEqual([]);
  s.press(card, 'Approve');
  const answer = await s.sees(approved, '$180 a night');
  for (const shown of [answer, guide]) expect(shown).toContain('expenses.md: Expenses › Travel');

  const handedOver = ask(BIKE);
  s.press(await s.card('Answer'), 'Answer');
  await s.until(s.hasForm);
  s.fillForm('In the courtyard.');
  await s.sees(handedOver, 'In the courtyard.');
  s.press(await s.deskShows('Answered by'), 'Keep');
  await s.until(s.hasForm);
  s.fillForm(BIKE);
  await s.until(async () => (await s.sql('SELECT FROM verified_answer')).length);

  await s.restart('stop', () => setDelivery('auto'));
  const atOnce = ask(BIKE);
  expect(await s.sees(atOnce, 'The rack is in the courtyard.')).toMatch(/verified by/i);
  expect(s.shown(atOnce).flatMap(({ buttons }) => buttons.map(({ label }) => label))).toEqual(['👍', '👎']);
});
