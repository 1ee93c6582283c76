// Today's Agate takes over what release 4d470f2 left behind. The tests share one installation, and run in order:
// first the commands alone, then a gateway, which runs no turn, and then a worker.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createEmptyDatabase } from '../support/postgres.js';
import { loadChats, loadDatabase, loadWorkspaces, recorded } from './fixture.js';
import { createInstallation, DESK, DM, PEOPLE, TOPICS } from './installation.js';
import { commandReplies, consoleFigures, hookFields, printedBy } from './outputs.js';
import { promptOf, scriptOf } from './script.js';

const { asker, accountant, colleague } = PEOPLE;
const old = recorded();
let agate;
const fleet = [];

beforeAll(async () => {
  agate = await createInstallation({ databaseUrl: await createEmptyDatabase() });
  await loadDatabase(agate.databaseUrl, agate.dataDir);
  await loadWorkspaces(agate.dataDir);
  await loadChats(agate.telegram);
});
afterAll(() => agate.close());

const requestsFor = (name) => agate.model.requests.filter((request) => scriptOf(request).name === name);
const lastResult = (name) => requestsFor(name).at(-1).messages.at(-1).text;
const secretsIn = (requests) => [...new Set(JSON.stringify(requests.map(({ body }) => body)).match(/SECRET[\w-]+/g))];
const cardText = (id) => agate.telegram.messages(DESK.chatId).find(({ message_id }) => message_id === id).text;

/** Asks, and gives every request that any model got for the answer, the judge's included. */
async function requestsWhileAsking(place, words, userId) {
  const before = agate.model.requests.length;
  await agate.ask(place, words, userId);
  return agate.model.requests.slice(before);
}

async function factsIn(place) {
  await agate.ask(place, '#recall');
  return lastResult('recall')
    .match(/fact-\w+/g)
    .sort();
}

describe('the commands', () => {
  /** The one value that changes: a message behind another person's held answer no longer waits. */
  const asOfToday = (printed) => {
    if (Array.isArray(printed)) return printed.map(asOfToday);
    return printed.latest?.text === '#behindhold' ? { ...printed, state: 'working' } : printed;
  };

  test.each(Object.entries(old.printed))('`%s` keeps every field and value', async (command, printed) => {
    expect(await printedBy(agate, command)).toMatchObject(asOfToday(printed));
  });
});

describe('a gateway', () => {
  beforeAll(async () => {
    fleet.push(await agate.launch('gateway'));
  });

  test("shows the old build's figures in the console", async () => {
    expect(await consoleFigures(agate)).toMatchObject(old.figures);
  });

  test('answers !status and !why as the old build did', async () => {
    expect(await commandReplies(agate)).toEqual(old.replies);
  });

  test('sends the reply that was unsent', async () => {
    expect(await agate.sees(TOPICS.unsent, 'answer-unsent')).toBe('answer-unsent');
  });
});

describe('a worker', () => {
  beforeAll(async () => {
    fleet.push(await agate.launch('worker'));
    await agate.settled();
  });

  test('answers the waiting messages of two people in a turn each', async () => {
    expect([
      agate.count(TOPICS.waiting, 'answer-waitingone'),
      agate.count(TOPICS.waiting, 'answer-waitingtwo'),
    ]).toEqual([1, 1]);
    const askers = (await agate.hookEvents()).flatMap(({ Stop }) =>
      Stop?.text.startsWith('answer-waiting') ? Number(Stop.asker.person.id) : [],
    );
    expect(askers).toEqual([asker, colleague]);
  });

  test("answers the message that waited behind another person's held answer", () => {
    expect(agate.count(TOPICS.approved, 'answer-behindhold')).toBe(1);
    expect(secretsIn(requestsFor('behindhold'))).toEqual([]);
    expect(promptOf(requestsFor('behindhold')[0])).not.toMatch(/answer-held|fact-approved/);
  });

  test("finishes a parent's sub-agents, and does not run the finished one again", () => {
    expect(agate.count(TOPICS.delegated, 'answer-delegate')).toBe(1);
    expect(requestsFor('quickchild')).toEqual([]);
    expect(requestsFor('slowchild').at(-1).messages.at(-1)).toMatchObject({ role: 'tool', isError: false });
    expect(lastResult('delegate')).toMatch(/answer-quickchild.*answer-slowchild/s);
  });

  test('sends the effect that was cut off to the desk, and goes on after the decision', async () => {
    const card = agate.cards().find(({ text }) => text.includes('cutoff'));
    expect(agate.count(TOPICS.cutOff, 'answer-pay')).toBe(0);
    agate.press(card.message_id, 'It happened');
    await agate.sees(TOPICS.cutOff, 'answer-pay');
    expect(agate.office.calls).not.toContain('pay cutoff');
  });

  test('indexes the answer that was not indexed, beside those that were', async () => {
    await agate.until(
      async () => (await agate.sql("SELECT FROM turn WHERE outcome = 'answered' AND NOT indexed")).length === 0,
    );
    await agate.ask(TOPICS.waiting, '#history zebra');
    expect(lastResult('history')).toContain('answer-unsent');
    await agate.ask(TOPICS.waiting, '#history sampled');
    expect(lastResult('history')).toContain('answer-sampled');
  });

  test("fires a chat's schedule, the config's and the command line's, once each", async () => {
    await agate.sql('UPDATE schedule SET next_at = now()');
    const runs = () => ['chat', 'config', 'cli'].map((name) => agate.count(TOPICS.scheduled, `answer-${name}schedule`));
    await agate.until(() => runs().join() === '2,1,1');
    await agate.settled();
    expect(runs()).toEqual([2, 1, 1]);
  });
});

describe('an old button', () => {
  test.each([
    ['approved', 'Approve', 'answer-held', 'Approved'],
    ['rejected', 'Reject', 'rejected my answer', 'Rejected'],
    ['unjudged', 'Judge again', 'answer-unjudged', 'Sent to the judge again'],
    ['refund', 'Allow', 'answer-refund', 'Allowed'],
    ['midway', 'Allow', 'answer-midway', 'Allowed'],
    ['doubted', 'It happened', 'answer-pay', 'Confirmed as done'],
  ])('on the card of "%s" works: %s', async (name, label, reply, decision) => {
    agate.press(old.cards[name], label);
    await agate.sees(TOPICS[name], reply);
    await agate.settled();
    expect(agate.count(TOPICS[name], reply)).toBe(1);
    expect(cardText(old.cards[name])).toContain(decision);
  });

  test('labels a sample', async () => {
    agate.press(old.cards.sample, 'Right');
    await agate.until(() => cardText(old.cards.sample).includes('Labelled right'));
    expect(agate.cards()).toEqual([]);
  });

  test('has run each allowed call once, and no other old call again', () => {
    expect(agate.office.calls).toEqual(['refund open', 'refund midway']);
    expect(agate.count(TOPICS.rejected, 'answer-held')).toBe(0);
  });

  test("has settled each held turn's memories: kept if it was approved, and undone if it was rejected", async () => {
    expect(await factsIn(TOPICS.waiting)).toEqual(['fact-approved', 'fact-beforerejected']);
    expect(await factsIn(DM)).toEqual(['fact-dm']);
  });
});

describe('old history', () => {
  test('in a group shows the turn that was open its own results, and no earlier ones', () => {
    expect(secretsIn(requestsFor('refund')).sort()).toEqual(['SECRET-refund-open', 'SECRET-wiki-open']);
  });

  test('in a group shows a summary to the open turn whose first steps it covers, and to no later one', async () => {
    expect(secretsIn(requestsFor('midway')).sort()).toEqual(['SECRET-refund-midway', 'SECRET-summary']);
    expect(secretsIn(await requestsWhileAsking(TOPICS.midway, '#later'))).not.toContain('SECRET-summary');
  });

  test.each(Object.entries({ asker, accountant, colleague }))(
    'in a group shows the %s what was said, but no result, summary or draft',
    async (_name, userId) => {
      const requests = await requestsWhileAsking(TOPICS.shared, `#readon ${old.longResults.shared}`, userId);
      expect(promptOf(requests[0])).toContain('answer-ledger');
      expect(secretsIn(requests)).toEqual([]);
    },
  );

  test('in a DM stays whole, with its long result and its upload', async () => {
    const [first] = await requestsWhileAsking(DM, `#readon ${old.longResults.dm}`);
    expect(secretsIn([first])).toEqual(
      expect.arrayContaining(
        ['summary', 'draft', 'wiki-dm', 'report-dm', 'payslip-dm'].map((name) => `SECRET-${name}`),
      ),
    );
    expect(lastResult('readon')).toContain('SECRET-report-dm-end');
    await agate.ask(DM, '#files');
    expect(lastResult('files')).toContain('SECRET-upload');
  });

  test('in a group gives nothing away when it is compacted', async () => {
    const requests = await requestsWhileAsking(TOPICS.shared, '#compact', colleague);
    // This summary is the new one, which the stand-in writes in the same words as the old.
    expect(secretsIn(requests)).toEqual(['SECRET-summary']);
  });
});

describe('in the end', () => {
  test('hooks have been given every field that the old build gave', async () => {
    await agate.ask(TOPICS.unsent, '#repair');
    await agate.ask(TOPICS.unsent, '#delegateone');
    await agate.ask(TOPICS.unsent, '#outage', asker, 'held for review');
    await agate.ask(TOPICS.unsent, '!new', asker, 'afresh');
    await agate.settled();
    const given = await hookFields(agate);
    expect(old.hookFields.filter((field) => !given.includes(field))).toEqual([]);
  });

  test('the unsent reply has been sent once, and its turn was not run again', () => {
    expect(agate.count(TOPICS.unsent, 'answer-unsent')).toBe(1);
    expect(requestsFor('unsent')).toEqual([]);
  });

  test('the chains that both builds have written to are sound', async () => {
    const { checked, broken } = await printedBy(agate, 'sessions verify --json');
    expect(broken).toEqual([]);
    expect(checked).toBeGreaterThanOrEqual(old.printed['sessions verify --json'].checked);
  });

  test('a still later format stops the gateway and the worker, which say why', async () => {
    await agate.sql("INSERT INTO _prisma_migrations (id, migration_name, checksum) VALUES ('1', '2999_later', '')");
    for (const process of fleet) {
      expect(await process.exited).toEqual([1, null]);
      expect(process.log()).toMatch(/A newer Agate has upgraded the database, with the migration 2999_later/);
    }
    expect(await agate.sql('SELECT FROM gateway WHERE lease_until > now()')).toEqual([]);
  });
});
