// An MCP server with two tools: one looks at the schema, and one changes it.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';
import { inTransaction } from './database.js';

const SCHEMA = `
  SELECT relname AS table, relrowsecurity AS row_security, relacl::text[] AS grants,
    ARRAY(SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
          WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
    ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = pg_class.oid) AS constraints,
    ARRAY(SELECT to_json(policy) FROM pg_policies AS policy WHERE tablename = relname) AS policies
  FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY relname`;

const said = (text) => ({ content: [{ type: 'text', text }] });
const server = new McpServer({ name: 'row-level-security', version: '1' });

server.registerTool('inspect', { description: 'Show every table with its columns, keys, grants and policies.' }, () =>
  inTransaction(async (client) => said(JSON.stringify((await client.query(SCHEMA)).rows))),
);

server.registerTool(
  'migrate',
  {
    description: 'Run SQL statements as one transaction: all take effect, or none. Leave out BEGIN and COMMIT.',
    inputSchema: { sql: z.string() },
  },
  ({ sql }) =>
    inTransaction(async (client) => {
      // EXECUTE refuses COMMIT, so the statements cannot split the transaction.
      await client.query("SELECT set_config('example.migration', $1, true)", [sql]);
      await client.query("DO $$ BEGIN EXECUTE current_setting('example.migration'); END $$");
      await client.query('COMMIT').catch((error) => {
        // Whether it committed is now unknown. An error would say that it did not; a lost server asks a person.
        if (error.severity !== 'ERROR') process.exit(1);
        throw error;
      });
      return said('Committed.');
    }),
);

await server.connect(new StdioServerTransport());
