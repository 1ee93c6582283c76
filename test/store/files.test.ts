import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { derivedId, sha256 } from '../../libs/core/ids.js';
import { silentLog } from '../../libs/core/log.js';
import { loadFile, loadResult, saveFile, saveResult } from '../../libs/store/files.js';
import { readLargeFile } from '../../libs/store/large-files.js';
import { openStore } from '../../libs/store/store.js';
import { createDatabase, query } from '../support/postgres.js';

test('files and results of any size come back as they were, under the id of their content', async () => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  await query(url, `INSERT INTO session (id, platform, chat) VALUES ('s', 'telegram', '1')`);

  const packable = Buffer.alloc(2 ** 21, 'abc');
  for (const data of [Buffer.alloc(0), randomBytes(2 ** 20), randomBytes(2 ** 20 + 8).subarray(7), packable]) {
    const file = await saveFile(store, 's', 'a', data);
    expect(file).toEqual({ id: derivedId(sha256(data)), name: 'a', bytes: data.length });
    expect(await saveFile(store, 's', 'a', data)).toEqual(file);
    expect(data.equals(await loadFile(store, 's', file.id))).toBe(true);
    expect(await loadFile(store, 'another', file.id)).toBeUndefined();
  }

  for (const text of ['\ufeffshort', `\ufeffa${'語😀'.repeat(200_000)}`]) {
    const visibleTo = { agent: 'default' };
    const id = await saveResult(store, 's', text, visibleTo);
    const found = await loadResult(store, 's', id);
    expect({ ...found, text: found.text === text }).toEqual({ text: true, visibleTo });
  }

  expect(await readLargeFile(url, 's', 'erased', 2 ** 21)).toBeUndefined();
  await expect(saveFile(store, 'no such session', 'a', packable)).rejects.toThrow('foreign key');
});
