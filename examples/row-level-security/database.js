import pg from 'pg';

/** Runs `work` in one transaction, which is rolled back unless `work` commits it. */
export async function inTransaction(work) {
  const connectionString = process.env.RLS_DATABASE_URL;
  if (!connectionString) throw new Error('Export RLS_DATABASE_URL: the database that holds schema.sql.');
  const client = new pg.Client({ connectionString, statement_timeout: 5000 });
  await client.connect();
  try {
    await client.query('BEGIN');
    return await work(client);
  } finally {
    await client.end();
  }
}
