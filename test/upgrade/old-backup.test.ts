import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runClient } from '../../libs/store/backup/programs.js';
import { createEmptyDatabase } from '../support/postgres.js';
import { loadChats, loadDatabase, loadWorkspaces, recorded } from './fixture.js';
import { createInstallation, DM, TOPICS } from './installation.js';
import { printedBy } from './outputs.js';
import { promptOf, scriptOf } from './script.js';

/** Makes the folder that `agate backup` of release 4d470f2 makes: an archive of format 1, and the workspaces. */
async function oldBackup({ dir, dataDir }) {
  const folder = join(dir, 'backup');
  const databaseUrl = await createEmptyDatabase();
  await loadDatabase(databaseUrl, dataDir);
  await mkdir(folder);
  const state = { databaseUrl, postgresBin: process.env.AGATE_POSTGRES_BIN };
  await runClient(state, 'pg_dump', databaseUrl, ['--format=custom', `--file=${join(folder, 'database.dump')}`]);
  await loadWorkspaces(folder);
  return folder;
}

test('a backup of format 1 restores: its history goes on, and its unfinished work is stopped', async () => {
  const agate = await createInstallation({ databaseUrl: await createEmptyDatabase() });
  onTestFinished(agate.close);
  await loadChats(agate.telegram);

  expect(await agate.cli('restore', await oldBackup(agate))).toMatch(/so stopped: 10\. Unsent parts dropped: 1\./);
  await agate.launch('start');
  await agate.settled();
  expect(agate.model.requests).toEqual([]);
  expect(agate.office.calls).toEqual([]);
  for (const name of ['approved', 'rejected', 'unjudged', 'refund', 'midway', 'cutOff', 'delegated', 'waiting']) {
    expect(agate.count(TOPICS[name], 'Stopped'), name).toBeGreaterThan(0);
  }
  const { sample, doubted } = recorded().cards;
  expect(agate.cards()).toMatchObject([
    { message_id: sample },
    { message_id: doubted },
    { text: expect.stringContaining('cutoff') },
  ]);

  await agate.ask(DM, '#files');
  const request = agate.model.requests.findLast((each) => scriptOf(each).name === 'files');
  expect(promptOf(request)).toMatch(/SECRET-wiki-dm.*SECRET-upload/s);
  const memories = await agate.ask(TOPICS.waiting, '!memory', undefined, 'fact-');
  expect(memories.match(/fact-\w+/g).sort()).toEqual(['fact-beforeapproved', 'fact-beforerejected']);
  expect((await printedBy(agate, 'sessions verify --json')).broken).toEqual([]);
});
