import { expect, onTestFinished, test } from 'vitest';
import { newProgress } from '../../libs/agent/state.js';
import { silentLog } from '../../libs/core/log.js';
import { saveFile } from '../../libs/store/files.js';
import { sql } from '../../libs/store/sql.js';
import { openStore } from '../../libs/store/store.js';
import { transcriptsOf } from '../../libs/turns/speech.js';
import { createDatabase } from '../support/postgres.js';

test('long recordings are heard a few at a time, and short ones do not wait for them', async () => {
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  await store.run(sql`INSERT INTO session (id, platform, chat) VALUES ('s', 'telegram', '1')`);
  const { id } = await saveFile(store, 's', 'note.ogg', Buffer.from('sound'));
  const begun = [];
  let answer;
  const answered = new Promise((resolve) => {
    answer = resolve;
  });
  const claim = {
    store,
    sessionId: 's',
    config: { models: { transcribe: { provider: 'openai', model: 'ears' } } },
    fleet: { pausedModels: new Set() },
    redact: (text) => text,
  };
  const engine = { workedAt: new Map(), transcribe: (_audio, name) => begun.push(name) && answered };
  const hear = (name, bytes) =>
    transcriptsOf(
      { claim: { ...claim, signal: new AbortController().signal }, engine, turn: { progress: newProgress() } },
      [{ kind: 'message', body: { uploads: [{ id, name, bytes, voice: true }] } }],
    );

  const [long, short] = [Array(5).fill('long'), Array(20).fill('short')];
  const heard = Promise.all([
    ...long.map((name) => hear(name, 20 * 2 ** 20)),
    ...short.map((name) => hear(name, 9000)),
  ]);
  await expect.poll(() => begun.toSorted(), { timeout: 20_000 }).toEqual(['long', 'long', ...short]);
  answer('hello');
  expect(await heard).toEqual(Array(25).fill({ [id]: 'hello' }));
});
