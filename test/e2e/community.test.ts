import { readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { NO_BOT } from '../fakes/discord/guild.js';
import { FINAL_FAIL, promptOf, test, toolResults, verdict } from '../support/bot.js';

const EXAMPLE = 'examples/community';
const yaml = readFileSync(`${EXAMPLE}/agate.yaml`, 'utf8');
const guide = readFileSync('docs/community.md', 'utf8');
const QUESTION = 'How do I report a bug?';

function main(request) {
  if (promptOf(request).includes('next version')) return { text: 'It comes out tomorrow.' };
  const [found] = toolResults(request);
  if (!found) return { toolCalls: [{ name: 'search_knowledge', input: { query: QUESTION } }] };
  return { text: 'Open an issue in the tracker. [S1]' };
}
const judge = (request) => (promptOf(request).includes('comes out tomorrow') ? FINAL_FAIL : verdict());

test('the guide holds for its example: it cites, declines, hands over, bars a role and caps each person', async ({
  startBot,
}) => {
  expect(guide).toContain(yaml.slice(yaml.indexOf('knowledge:')));
  expect(guide).toContain(QUESTION);
  // The example's ids are those of the stand-in's channels and roles.
  const s = await startBot('discord', { main, judge, config: parse(yaml), start: false });
  const { asker, reviewer: moderator, stranger: barred } = s.people;
  await cp(EXAMPLE, s.dir, { recursive: true, filter: (path) => !path.endsWith('agate.yaml') });
  s.server.setMember(moderator, true);
  s.server.setMember(barred, true, NO_BOT.id);
  expect(await s.cli('knowledge', 'sync')).toMatchObject({ code: 0 });
  await s.start();
  const ask = (user, text) => s.server.say({ user, text }).thread;

  const unheard = ask(barred, QUESTION);
  const answered = ask(asker, QUESTION);
  expect(await s.sees(answered, 'Open an issue')).toContain('bugs.md');
  expect(s.shown(answered).flatMap(({ buttons }) => buttons.map(({ label }) => label))).toEqual(['👍', '👎']);

  const declined = ask(asker, 'When is the next version due?');
  await s.sees(declined, 'write !human');
  expect(s.desk()).toEqual([]);
  s.say(declined, '!human');
  s.press(await s.card('Answer'), 'Answer', moderator);
  await s.until(s.hasForm);
  s.fillForm('On the first Tuesday.');
  await s.sees(declined, 'On the first Tuesday.');

  s.main = () => ({ text: 'A costly answer.', usage: { input: 600_000, output: 10 } });
  const costly = ask(asker, 'Something long.');
  await s.until(() => s.texts(costly).length > 0);
  await s.settled();
  s.main = main;
  await s.sees(ask(asker, QUESTION), 'spending limit');
  await s.sees(ask(moderator, QUESTION), 'Open an issue');
  await s.settled();
  expect([s.texts(unheard), s.count(declined, 'tomorrow')]).toEqual([[], 0]);
});
