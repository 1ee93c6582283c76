// node bench/console.js [SESSIONS], after a build. Times the console's pages at that many sessions, or at 100,000.
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { findCluster } from '../dist/libs/store/cluster/cluster.js';
import { median, onStage } from './speed/stage.js';

const SESSIONS = Number(process.argv[2] ?? 100_000);
const REVIEWER = 7;

/**
 * One turn a session, spread over 29 days, with a request of 200 characters and an answer of 800. One in 20 is held.
 * Each has searched, one in 7 has cited nothing, and one in 10 has a vote.
 */
const turns = (count) => `
  CREATE TEMP TABLE made ON COMMIT DROP AS
    SELECT n, left(md5(n::text), 24) AS id, now() - (1 - n::float8 / ${count}) * interval '29 days' AS at,
      json_build_object('person', json_build_object('id', n::text, 'name', 'User ' || n), 'dm', true,
        'address', json_build_object('platform', 'telegram', 'chat', n::text)) AS asker,
      repeat('the monthly invoice for order ' || n || ' is late ', 20) AS text,
      n % 20 = 0 AS held
    FROM generate_series(1, ${count}) AS n;
  INSERT INTO session (id, platform, chat) SELECT id, 'telegram', n FROM made;
  INSERT INTO review (id, session_id, turn_id, item, created_at, decision, decided_at)
    SELECT id, id, id, json_build_object('asker', asker, 'request', left(text, 200), 'personal', false,
      'subject', json_build_object('kind', 'tool', 'operationId', id, 'tool', 'write_file',
        'args', json_build_object('content', text), 'reason', 'ask: write_file')),
      at, CASE WHEN n % 400 > 0 THEN '{"action":"allow"}' END, CASE WHEN n % 400 > 0 THEN at + interval '9 minutes' END
    FROM made WHERE held;
  CREATE TEMP TABLE ended ON COMMIT DROP AS
    SELECT *, CASE WHEN held THEN json_build_object('kind', 'held', 'reviewId', id)
      ELSE json_build_object('kind', 'answered', 'by', 'judge', 'text', left(text, 800), 'files', '[]'::json) END AS result
    FROM made;
  INSERT INTO turn (id, session_id, trigger, principal, agent, started_at, ended_at, state, outcome, result, was_held, usd,
      platform, chat, dm, author_id, author_name, request, title, words, indexed, last_seq)
    SELECT id, id, 'chat', 'telegram:' || n, 'default', at, at, 'ended', (result ->> 'kind')::outcome_kind, result, held, 0.01,
      'telegram', n, true, n, 'User ' || n, to_json(left(text, 200)), left(text, 160),
      concat_ws(' ', id, 'telegram:' || n, n, 'user ' || n, 'default', left(text, 200), result ->> 'text'), true, 1
    FROM ended;
  INSERT INTO inbox (session_id, seq, platform, source, chat, message_id, author_id, kind, body, ready, busy, received_at)
    SELECT id, 1, 'telegram', 'bench', n, n, n, 'message', json_build_object('asker', asker, 'text', left(text, 200)), true, false,
      at - n % 19 * interval '1 second'
    FROM made;
  INSERT INTO lookup (turn_id, session_id, cited)
    SELECT id, id, CASE WHEN n % 7 = 0 THEN '{}' ELSE ARRAY['handbook ' || n % 500 || '.md', 'wiki ' || n % 41] END FROM made;
  INSERT INTO ballot (turn_id, session_id, answer) SELECT id, id, '{}' FROM made WHERE n % 10 = 1;
  INSERT INTO vote (turn_id, voter, helpful) SELECT id, 'telegram:' || n, n % 3 > 0 FROM made WHERE n % 10 = 1;
  INSERT INTO timeline (session_id, turn_id, at, type, event)
    SELECT id, id, at, event ->> 'type', event FROM ended, unnest(ARRAY[
      json_build_object('type', 'turn_started', 'asker', asker, 'agent', 'default', 'mode', 'DAEMON', 'request', left(text, 200)),
      json_build_object('type', 'outcome', 'outcome', result, 'spent', json_build_object('usd', 0.01, 'tokens', 0))
    ]) AS event`;

async function timed(run) {
  const startedAt = performance.now();
  await run();
  return performance.now() - startedAt;
}

async function signIn(link) {
  const { origin, searchParams } = new URL(link);
  const { headers } = await fetch(`${origin}/sign-in`, {
    method: 'POST',
    headers: { origin },
    body: searchParams,
    redirect: 'manual',
  });
  return async (path) => {
    const response = await fetch(origin + path, { headers: { cookie: headers.get('set-cookie').split(';')[0] } });
    if (!response.ok) throw new Error(`${path} gave status ${response.status}`);
    await response.text();
  };
}

async function measure(stage) {
  stage.start();
  await stage.time(1);
  const client = new pg.Client(await findCluster({ dataDir: join(stage.dir, '.agate') }));
  await client.connect();
  try {
    await client.query(turns(SESSIONS));
    await client.query('VACUUM ANALYZE');
  } finally {
    await client.end();
  }

  const link = () => stage.telegram.botMessages(REVIEWER)[0]?.text.match(/http\S+/)[0];
  stage.telegram.pushMessage({ userId: REVIEWER, text: '!console' });
  await stage.telegram.waitFor(link, 30_000);
  const get = await signIn(link());
  const rows = {};
  const searches = [
    '',
    '?q=invoice',
    '?q=order+12345',
    '?q=nowhere',
    '?q=%22order+12345+is%22',
    '?q=%22invoice+late%22',
    '?q=12345&day=yesterday',
    '?outcome=held',
    '?outcome=undelivered',
  ].map((query) => `/sessions${query}`);
  for (const path of ['/', '/?period=month', '/report', '/report?days=30', '/reviews', ...searches]) {
    const times = [];
    for (let round = 0; round < 11; round++) times.push(await timed(() => get(path)));
    rows[path] = { 'median ms': Math.round(median(times)), 'worst ms': Math.round(Math.max(...times)) };
  }
  console.table(rows);
}

await onStage('agate', measure, { review: { chat: 'telegram:-1000500', reviewers: [REVIEWER] } });
console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(2)}.`);
