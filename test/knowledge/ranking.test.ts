import { expect, test } from 'vitest';
import { describePassage } from '../../libs/core/passage.js';
import { sourcesOf } from '../../libs/knowledge/scope.js';
import { passagesByKey, scopeOf, searchKnowledge, unsyncedSources } from '../../libs/knowledge/search.js';
import { editAnswer, findAnswer, keepAnswer, listAnswers, retireAnswer } from '../../libs/knowledge/verified.js';
import { library } from './library.js';

const FINDS = {
  'The connection failed with ERR_CONN_RESET.': ['err_conn_reset', 'conn', 'connections'],
  'The setup ends with 0x80070005.': ['0x80070005', '80070005'],
  'The printer shows E-1042.': ['E-1042', 'e1042', '1042'],
  'The printer shows E-1043.': ['e-1043'],
  'This was fixed in v2.3.1.': ['v2.3.1', '2.3.1'],
  'This was fixed in v2.1.3.': ['V2.1.3'],
  'The engine is written in C++.': ['c++'],
  'The editor is written in C#.': ['written in C#'],
  'Install the .NET runtime and the tools.': ['.net'],
  'The net price.': ['net price'],
  'Call getUserById for that.': ['getuserbyid', 'get user by id'],
  'The IT desk has the laptops.': ['where is IT'],
  'The Café is in the Hauptstraße.': ['cafe', 'CAFÉ'.normalize('NFD'), 'hauptstrasse'],
  '육아휴직은 최대 일 년입니다. 집에서 신청하세요.': ['육아휴직을 신청', '휴직', '집'],
  '経費の精算は月末までです。ﾊﾟｽﾜｰﾄﾞが必要です。': ['経費精算', 'パスワード'],
  '员工每年有十五天年假。': ['年假有几天'],
  'Заявление на отпуск подаётся заранее.': ['отпуска', 'подается'],
  'Los empleados solicitan el reembolso.': ['solicitud de reembolsos'],
  'The constructor and the __proto__ field.': ['constructor', '__proto__'],
};

test('codes, names, accents and other languages are found', async () => {
  const l = await library(
    Object.fromEntries(Object.keys(FINDS).map((text, at) => [`${'q'.repeat(at + 1)}.txt`, text])),
  );
  await l.sync();
  for (const [text, queries] of Object.entries(FINDS))
    for (const query of queries) expect([query, (await l.search(query))[0]?.text]).toEqual([query, text]);
  for (const query of ['what is this zebra for', '', '?!', '\0\ud800', "'); --"])
    expect(await l.search(query)).toEqual([]);
});

test("headings and the file's name count, and the link is made from today's config", async () => {
  const l = await library({
    'hr/travel (EU) #1.md': '# Trains\n\nBook early.',
    'other.md': 'Trains are slow. So are buses.',
  });
  await l.sync();
  expect(await l.found('train')).toEqual(['hr/travel (EU) #1.md', 'other.md']);
  expect(await l.search('travel')).toMatchObject([
    { source: 'handbook', titles: ['Trains'], url: 'https://wiki.example.org/hr/travel%20%28EU%29%20%231.md' },
  ]);
  l.config.knowledge.handbook.url = 'https://new.example.org/?page={path}';
  expect((await l.search('buses'))[0].url).toBe('https://new.example.org/?page=other.md');
});

test('a long document leaves room for others, and eight full passages fit in one result', async () => {
  const section = (at) => `# ${'Heading '.repeat(30)}${at}\n\n${'The refund is paid. '.repeat(200)}`;
  const short = Object.fromEntries(
    [1, 2, 3, 4].map((at) => [`${at}.md`, 'A refund takes a week. Ask for the refund.']),
  );
  const l = await library({
    'long.md': Array.from({ length: 30 }, (_, at) => `${section(at)}${at}`).join('\n'),
    ...short,
  });
  await l.sync();
  expect(new Set(await l.found('refund')).size).toBe(5);
  const full = await l.search('paid');
  expect(full).toHaveLength(8);
  expect(full.map((each) => `[S100] ${describePassage(each)}\n${each.text}`).join('\n\n').length).toBeLessThan(23_000);
});

const ANSWER = {
  id: 'a1',
  agent: 'default',
  question: 'How many weeks of parental leave do I get?',
  answer: 'Twenty, since this year.',
  by: { id: 'slack:U9', name: 'Reviewer' },
  askedBy: 'slack:U1',
  sessionId: 's1',
};

test('an agent finds only its own sources and answers, also by key', async () => {
  const l = await library(
    { 'a.md': 'Parental leave is long.', '../pay/b.md': 'Parental leave is paid.' },
    {
      knowledge: { handbook: { path: 'handbook' }, pay: { path: 'pay' } },
      agents: { default: { knowledge: ['handbook'] }, payroll: { knowledge: ['pay'] }, none: {} },
    },
  );
  expect(await unsyncedSources(l.store, scopeOf(l.config, 'payroll'))).toEqual(['pay']);
  for (const source of sourcesOf(l.config)) await l.sync({}, source);
  expect(await unsyncedSources(l.store, scopeOf(l.config, 'payroll'))).toEqual([]);
  await keepAnswer(l.store, ANSWER);
  expect([await l.found('leave'), await l.found('leave', 'payroll'), await l.found('leave', 'none')]).toEqual([
    ['a.md', 'a1'],
    ['b.md'],
    [],
  ]);
  const own = await l.search('leave');
  const keys = [...own, ...(await l.search('leave', 'payroll'))].map(({ key }) => key);
  expect(await passagesByKey(l.store, scopeOf(l.config, 'default'), keys)).toEqual(own);
  expect(await passagesByKey(l.store, scopeOf(l.config, 'none'), keys)).toEqual([]);

  const moved = await l.configure({
    knowledge: { handbook: { path: 'pay' } },
    agents: { default: { knowledge: ['handbook'] } },
  });
  expect(await searchKnowledge(l.store, scopeOf(moved, 'default'), 'long', 8)).toEqual([]);
});

test('a verified answer is first for the same question, and only for that', async () => {
  const l = await library({
    'parental.md':
      '# Parental leave\n\nHow many weeks of parental leave do you get? You get nineteen weeks of parental leave.',
    'sick.md': '# Sick leave\n\nYou get six weeks of sick leave, however many times you are ill.',
    'doors.md': 'Leave the door shut. It has many locks, and a bell that rings at the front desk.',
  });
  await l.sync();
  await keepAnswer(l.store, ANSWER);
  for (const same of [
    ANSWER.question,
    'parental leave: how many weeks?',
    'weeks of parental leave',
    'how many weeks do parents get as leave',
  ])
    expect([same, (await l.found(same))[0]]).toEqual([same, 'a1']);
  for (const other of [
    'How many weeks of sick leave do I get?',
    'leave',
    'twenty locks',
    'can I leave the door open for many hours',
  ])
    expect([other, (await l.found(other)).indexOf('a1') > 0]).toEqual([other, true]);
  expect((await l.search(ANSWER.question))[0]).toMatchObject({
    titles: [ANSWER.question],
    text: ANSWER.answer,
    verified: { by: 'Reviewer', on: expect.stringMatching(/^\d{4}-\d\d-\d\d$/) },
  });
});

test('a verified answer is kept once, changes its key when edited, and is gone when retired', async () => {
  const l = await library();
  await keepAnswer(l.store, ANSWER);
  await keepAnswer(l.store, { ...ANSWER, answer: 'Another' });
  expect(await listAnswers(l.store, { askedBy: 'slack:U1', text: 'TWENTY' })).toMatchObject([ANSWER]);
  expect(await listAnswers(l.store, { text: '%' })).toEqual([]);
  const { key } = await findAnswer(l.store, 'a1');

  const edit = { question: 'Sabbatical?', answer: 'Thirty\0.', by: { id: 'slack:U8', name: 'Editor' } };
  expect(await editAnswer(l.store, 'a1', edit)).toBe(true);
  expect(await passagesByKey(l.store, scopeOf(l.config, 'default'), [key])).toEqual([]);
  expect(await l.search('twenty')).toEqual([]);
  expect(await l.search('sabbatical')).toMatchObject([{ text: 'Thirty.', verified: { by: 'Editor' } }]);
  await expect(editAnswer(l.store, 'a1', { ...edit, answer: 'x'.repeat(6001) })).rejects.toThrow('limit is 6000');
  await expect(keepAnswer(l.store, { ...ANSWER, question: ' ' })).rejects.toThrow('question is empty');

  expect([await retireAnswer(l.store, 'a1'), await editAnswer(l.store, 'a1', edit)]).toEqual([true, false]);
  expect(await l.search('sabbatical')).toEqual([]);
});
