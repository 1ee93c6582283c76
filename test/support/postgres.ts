import pg from 'pg';
import { inject } from 'vitest';
import { newId } from '../../libs/core/ids.js';

/** Runs one statement on a connection of its own, and gives its rows. */
export async function query(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client(url);
  client.on('error', () => {});
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

async function create(options: string): Promise<string> {
  const clusterUrl = inject('clusterUrl');
  if (!clusterUrl) throw new Error('This test has no database. Add its folder to WITH_DATABASE in vitest.config.ts.');
  const name = `test_${newId()}`;
  // Copying the files takes half the work of copying each page through the log.
  await query(clusterUrl, `CREATE DATABASE ${name} ${options} STRATEGY FILE_COPY`);
  const url = new URL(clusterUrl);
  url.pathname = name;
  return url.href;
}

/** The URL of a fresh, migrated database, which lasts until the end of the run. */
export const createDatabase = (): Promise<string> => create('TEMPLATE template1');

export const createEmptyDatabase = (encoding = 'UTF8'): Promise<string> =>
  create(`TEMPLATE template0 ENCODING '${encoding}'`);

/** A database that is dropped soon never reaches the disk. */
export const dropDatabase = (url: string) =>
  query(inject('clusterUrl'), `DROP DATABASE IF EXISTS ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
