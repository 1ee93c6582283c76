import { promptOf, test, toolResults } from '../support/bot.js';
import { createEmptyDatabase, query } from '../support/postgres.js';
import { runWarm } from '../support/warm-agate.js';
import { everything } from './everything.js';

const main = (request) =>
  toolResults(request).length > 0
    ? { text: `Found it. ${/\[S\d+\]/.exec(toolResults(request)[0].text)[0]}` }
    : { toolCalls: [{ name: 'search_knowledge', input: { query: /ask (\w+)/.exec(promptOf(request))[1] } }] };

/** The asker has a cited answer, and then a person's answer, which the reviewer has kept. */
async function helpDesk(startBot) {
  const s = await startBot('slack', {
    main,
    files: { 'handbook/boiler.md': 'The boiler is in the cellar.' },
    config: ({ binding }) => ({
      knowledge: { handbook: { path: 'handbook' } },
      agents: { default: { knowledge: ['handbook'] } },
      bindings: [{ ...binding, users: '*', feedback: true }],
    }),
  });
  await s.until(async () => (await s.sql('SELECT FROM knowledge_source WHERE synced_at IS NOT NULL')).length);
  const place = s.open('ask boiler for my zebra');
  await s.sees(place, 'Found it');
  s.say(place, '!human');
  for (const [label, text] of [
    ['Answer', 'Bleed the quince valve.'],
    ['Keep', 'Why is the zebra cold?'],
  ]) {
    s.press(await s.card(label), label);
    await s.until(s.hasForm);
    s.fillForm(text);
  }
  await s.until(async () => (await s.sql('SELECT FROM verified_answer')).length);
  await s.sees(place, 'quince');

  async function vote(where, label, user) {
    const votes = async () => (await s.sql('SELECT FROM vote')).length;
    const before = await votes();
    s.press(await s.until(() => s.shown(where).find(({ buttons }) => buttons.length > 0)), label, user);
    await s.until(async () => (await votes()) > before);
  }
  return {
    s,
    place,
    vote,
    exported: async (subject) => JSON.parse((await s.cli('data', 'export', subject)).stdout),
    erase: async (subject) => (await s.cli('data', 'erase', subject, '--yes')).stdout,
  };
}

test.concurrent('verified answers, votes and handovers are exported and erased, for askers, voters and reviewers', async ({
  startBot,
  expect,
}) => {
  const { s, place, vote, exported, erase } = await helpDesk(startBot);
  const [asker, reviewer, voter] = [s.people.asker, s.people.reviewer, s.people.stranger].map((id) => `slack:${id}`);
  await vote(place, '👍', s.people.asker);
  await vote(place, '👎', s.people.stranger);
  await s.card('Wrong');
  await s.settled();

  const answer = { question: 'Why is the zebra cold?', answer: 'Bleed the quince valve.', by: { id: reviewer } };
  const own = await exported(asker);
  expect(own).toMatchObject({ verifiedAnswers: [{ ...answer, askedBy: asker }], votes: [{ helpful: true }] });
  expect(own.sessions[0].handovers).toMatchObject([
    {
      question: 'ask boiler for my zebra',
      thread: [{ text: 'ask boiler for my zebra' }, { text: expect.stringContaining('Found it') }],
      decision: { input: answer.answer },
    },
  ]);
  expect(await exported(own.sessions[0].id)).toMatchObject({
    verifiedAnswers: [answer],
    votes: [{ voter: asker }, { voter }],
    decisions: [{ action: 'answer' }],
  });
  expect(await exported(voter)).toMatchObject({ votes: [{ helpful: false }], verifiedAnswers: [], sessions: [] });
  const reviewers = await exported(reviewer);
  expect(reviewers).toMatchObject({ verifiedAnswers: [answer], decisions: [{ input: answer.answer }] });
  expect(JSON.stringify(reviewers)).not.toContain(s.people.asker);

  expect(await everything(s)).toContain(s.people.stranger);
  await erase(voter);
  expect(await everything(s)).not.toContain(s.people.stranger);
  expect((await s.deskShows('Withdrawn')).text).toContain('an erased person');

  expect(await erase(reviewer)).toContain('0 verified answer(s)');
  expect((await s.cli('knowledge', 'search', '--agent', 'default', 'zebra')).stdout).toMatch(/erased person.*quince/s);

  const rows = () =>
    s.sql(`SELECT FROM lookup UNION ALL SELECT FROM passage_mark UNION ALL SELECT FROM ballot
      UNION ALL SELECT FROM vote UNION ALL SELECT FROM verified_answer`);
  expect(await rows()).toHaveLength(5);
  expect(await erase(asker)).toContain('1 verified answer(s)');
  expect(await rows()).toEqual([]);
  expect(await everything(s)).not.toMatch(new RegExp(`zebra|quince|${s.people.asker}`));
});

test.concurrent('a restore brings back the help desk, and a verified answer outlasts retention but not its asker', async ({
  startBot,
  expect,
}) => {
  const { s, place, vote, erase } = await helpDesk(startBot);
  await vote(place, '👍', s.people.asker);
  s.open('!human where is my giraffe?', s.people.stranger);
  await s.card('Answer');
  await s.settled();
  await s.cli('backup', 'saved');

  const url = await createEmptyDatabase();
  const there = async (...args) => (await runWarm(s.dir, { DATABASE_URL: url, AGATE_DATA_DIR: 'new' }, args)).stdout;
  expect(await there('restore', 'saved')).toContain('Unfinished, and so stopped: 1.');
  expect(await there('review', 'list', '--json')).toBe('[]\n');
  expect(await there('knowledge', 'search', '--agent', 'default', 'boiler zebra')).toMatch(
    /^(?=.*cellar)(?=.*quince)/s,
  );
  for (const table of ['verified_answer', 'vote', 'ballot', 'lookup', 'passage_mark'])
    expect(await query(url, `SELECT * FROM ${table}`)).toEqual(await s.sql(`SELECT * FROM ${table}`));

  await s.sql("UPDATE session SET active_at = now() - interval '31 days'");
  await s.restart('stop', () => s.configure({ retention: '30d' }));
  await s.until(async () => (await s.sql('SELECT FROM ballot')).length === 0);
  expect(await everything(s)).toContain('quince');
  expect(await erase(`slack:${s.people.asker}`)).toContain('1 verified answer(s)');
  expect(await everything(s)).not.toMatch(/zebra|quince/);
});
