import { expect, onTestFinished, test } from 'vitest';
import { newProgress } from '../../libs/agent/state.js';
import { silentLog } from '../../libs/core/log.js';
import { Parked } from '../../libs/core/waiting.js';
import { saveFile } from '../../libs/store/files.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { transcriptsOf } from '../../libs/turns/speech.js';
import { createDatabase } from '../support/postgres.js';

const LONG = 20 * 2 ** 20;

test('a fifth long recording parks its turn until another has been heard, and a short one does not wait', async () => {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  await store.run(sql`
    INSERT INTO session (id, platform, chat, epoch, lease_until)
    SELECT id, 'telegram', id, 1, now() + interval '1 hour' FROM generate_series(1, 6) AS id`);
  const answers = [];
  const engine = { workedAt: new Map(), transcribe: () => new Promise((resolve) => answers.push(resolve)) };
  const config = { models: { transcribe: { provider: 'openai', model: 'ears' } } };

  async function hear(sessionId, bytes) {
    const file = await saveFile(store, sessionId, 'note.ogg', Buffer.from('sound'));
    const { signal } = new AbortController();
    const claim = { store, sessionId, epoch: 1, config, fleet: { pausedModels: new Set() }, signal, redact: String };
    const rows = [{ kind: 'message', body: { uploads: [{ ...file, bytes, voice: true }] } }];
    return Object.values(await transcriptsOf({ claim, engine, turn: { progress: newProgress() } }, rows));
  }
  const callsBegun = (count) => expect.poll(() => answers.length, { timeout: 20_000 }).toBe(count);

  const first = ['1', '2', '3', '4'].map((sessionId) => hear(sessionId, LONG));
  await callsBegun(4);
  await expect(hear('5', LONG)).rejects.toThrow(Parked);
  const short = hear('6', 9000);
  await callsBegun(5);
  for (const answer of answers) answer('hello');
  await Promise.all([...first, short]);

  const fifth = hear('5', LONG);
  await callsBegun(6);
  answers[5]('at last');
  expect(await fifth).toEqual(['at last']);
});
