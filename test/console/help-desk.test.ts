import { expect } from 'vitest';
import { MODEL_KEY, test } from '../support/bot.js';
import { helpDesk } from './help-desk.js';
import { askForLink, select, signedIn, textsOf } from './visitor.js';

const hrefs = (page, selector) => select(page, selector).map((link) => link.getAttribute('href'));

test("a help desk's reviews, sources, votes and figures are shown to its own reviewers", async ({ startBot }) => {
  const { s, reviews } = await helpDesk(startBot);
  const { complaint, question, draft } = reviews;
  const person = await signedIn(s, askForLink(s));
  const review = ({ id }) => person.get(`/reviews/${id}`);

  const asked = await review(question);
  expect(textsOf(asked, '.thread .prose')).toEqual(['Is there parking for my van?', 'The documents do not say.']);
  expect(textsOf(asked, '.choices > form button, .choices summary')).toEqual(['Answere', 'Closex']);
  for (const page of [await review(complaint), await review(draft)]) {
    expect(textsOf(page, '.choices button')).toEqual(['Righta', 'Wrongx']);
    expect(hrefs(page, '.sources a')).toEqual(['https://wiki.example.org/leave.md']);
    expect(textsOf(page, '.sources .prose')[0]).toContain('nineteen weeks of <b>paid</b> leave');
  }
  const turn = await person.get(`/sessions/${complaint.sessionId}`);
  expect(textsOf(turn, '.sources a')).toEqual(['leave.md: Leave › Parental leave']);
  expect(textsOf(turn, '.turn li')).toContain('Votes 0 up 1 down');

  const overview = await person.get('/');
  expect(textsOf(overview, '.tile dt + dd').slice(0, 2)).toEqual(['5', '25%']);
  expect(textsOf(overview, '.key').slice(-2)).toEqual(['shadowed', 'handed over']);
  expect(textsOf(await person.get('/sessions?outcome=handed_over'), 'td .badge')).toEqual(['handed over']);

  await person.post(`/reviews/${question.id}`, { action: 'answer', input: 'Behind the office.' });
  await person.post(`/reviews/${draft.id}`, { action: 'reject' });
  await s.sees(502, 'Behind the office.');
  expect((await review(draft)).text).toContain('Labelled wrong');

  const report = await person.get('/report?since=&until=&by=&binding=&agent=');
  const row = textsOf(report, '.figures tbody tr:nth-child(3) td').slice(0, 10);
  expect(row).toEqual(['telegram:dm#3', '2', '2', '0', '0', '0', '1', '1', '0', '1']);
  expect(textsOf(report, '[data-row]')).toEqual(['Is there parking for my van?']);
  const [text, json, mistyped] = await Promise.all([
    s.cli('report'),
    s.cli('report', '--json', '--days', '2'),
    s.cli('report', '--binding', 'telegram:pm'),
  ]);
  expect(text.stdout).toMatch(new RegExp(`^${row.join(' +')} `, 'm'));
  expect(JSON.parse(json.stdout)).toMatchObject({
    total: { asked: 4, answeredByPerson: 1 },
    periods: { length: 2 },
    mostCited: [{ source: 'handbook', document: 'leave.md', answers: 2, votesDown: 1 }],
  });
  expect(mistyped).toMatchObject({ code: 1, stderr: expect.stringContaining('telegram:dm') });
  expect(await person.get('/report?since=soon')).toMatchObject({
    status: 400,
    text: expect.stringContaining('a date'),
  });

  const outsider = await signedIn(s, askForLink(s, s.people.stranger));
  expect(textsOf(await outsider.get('/report'), 'main .card')).toEqual(['Nothing was asked in this period.']);
});

test('an answer is kept only by its form, and no edit or retirement passes over another', async ({ startBot }) => {
  const { s, reviews } = await helpDesk(startBot);
  const { id } = reviews.answer;
  const [keep, path] = [`/reviews/${id}/keep`, `/verified/${id}`];
  const person = await signedIn(s, askForLink(s));
  const outsider = await signedIn(s, askForLink(s, s.people.stranger));
  const stored = () => s.sql('SELECT question, answer FROM verified_answer');
  const versionOn = (page) => select(page, '[name=version]')[0].getAttribute('value');

  expect((await person.post(keep, { input: 'Too early?' })).status).toBe(409);
  const { headers } = await person.post(`/reviews/${id}`, { action: 'approve' });
  expect(hrefs(await person.get(headers.location), '#last .keep')).toEqual([keep]);
  expect(textsOf(await person.get(keep), '.banner.warn')[0]).toMatch(/default, in telegram:dm.*direct message/);
  expect((await outsider.post(keep, { input: 'Mine?' })).status).toBe(404);
  expect(textsOf(await person.post(keep, { input: 'x'.repeat(1001) }), 'textarea')).toEqual(['x'.repeat(1001)]);
  expect(await stored()).toEqual([]);
  await person.post(keep, { input: 'How long is leave?' });
  expect(textsOf(await person.post(keep, { input: 'Too late?' }), 'textarea')).toEqual(['Too late?']);
  expect(await stored()).toEqual([{ question: 'How long is leave?', answer: 'Parents get **nineteen weeks**.' }]);

  expect(hrefs(await person.get('/verified?q=NINETEEN'), '[data-row]')).toEqual([path]);
  expect(hrefs(await person.get('/verified?q=parking'), '[data-row]')).toEqual([]);
  const first = { version: versionOn(await person.get(path)), question: 'Leave?', input: `Twenty.\r\n${MODEL_KEY}` };
  expect(hrefs(await outsider.get('/verified'), '[data-row]')).toEqual([]);
  for (const page of [outsider.get(path), outsider.post(path, first), outsider.post(`${path}/retire`, first)])
    expect(await page).toMatchObject({ status: 404, text: expect.not.stringContaining('nineteen') });

  for (const _ of ['once', 'again']) expect((await person.post(path, first)).status).toBe(303);
  const edited = await stored();
  expect(edited[0].answer).toMatch(/^Twenty\.\n(?!sk-)/);
  const second = await person.post(path, { ...first, input: 'Thirty.' });
  expect([second.status, ...textsOf(second, 'textarea')]).toEqual([409, 'Leave?', 'Thirty.']);
  expect((await person.post(`${path}/retire`, first)).status).toBe(409);
  const current = { ...first, version: versionOn(second) };
  expect((await person.post(path, { ...current, input: ' ' })).text).toContain('The answer is empty');
  expect(await stored()).toEqual(edited);

  await person.post(`${path}/retire`, current);
  expect(await stored()).toEqual([]);
  expect(textsOf(await person.post(path, { ...current, input: 'Forty.' }), 'textarea')).toEqual(['Leave?', 'Forty.']);
  await person.post('/sign-out');
  expect(textsOf(await person.post(path, { ...current, input: 'Fifty.' }), '.prose')).toEqual(['Leave?', 'Fifty.']);
});
