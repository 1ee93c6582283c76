import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterEach, expect, vi } from 'vitest';
import { parse } from 'yaml';
import { findMisses } from '../../examples/row-level-security/verifier.js';
import { promptOf, test, toolResults } from '../support/bot.js';
import { createEmptyDatabase, query } from '../support/postgres.js';

const inExample = (name) => resolve('examples/row-level-security', name);

const secured = (table, command, rule) => `
  ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;
  CREATE POLICY own_teams ON ${table} FOR ${command} USING (${rule});`;
const ALL_BUT_COMMENTS = `
  CREATE FUNCTION my_teams(member name) RETURNS SETOF int LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public
    AS 'SELECT team_id FROM memberships WHERE role_name = member';
  ${secured('teams', 'SELECT', 'id IN (SELECT my_teams(current_user))')}
  ${secured('memberships', 'SELECT', 'team_id IN (SELECT id FROM teams)')}
  ${secured('projects', 'ALL', 'team_id IN (SELECT id FROM teams)')}
  ${secured('tasks', 'ALL', 'project_id IN (SELECT id FROM projects)')}`;
const COMMENTS = secured('comments', 'ALL', 'task_id IN (SELECT id FROM tasks)');

const migrate = (sql) => ({ toolCalls: [{ name: 'db__migrate', input: { sql } }] });

/** The example's own agate.yaml, with its paths made absolute, and a model that gives these replies in turn. */
async function example(startBot, replies) {
  const url = await createEmptyDatabase();
  await query(url, readFileSync(inExample('schema.sql'), 'utf8'));
  vi.stubEnv('RLS_DATABASE_URL', url);
  const config = parse(readFileSync(inExample('agate.yaml'), 'utf8'));
  config.mcp.db.args = config.mcp.db.args.map(inExample);
  config.hooks = config.hooks.map(inExample);
  config.agents.default.instructions = inExample(config.agents.default.instructions);
  const s = await startBot('telegram', { config, env: { RLS_DATABASE_URL: url }, main: (_, n) => replies[n - 1] });
  await s.until(() => s.bot.log().includes('An MCP server is ready'), 'the MCP server');
  return { s, policies: () => query(url, 'SELECT FROM pg_policies') };
}

afterEach(() => vi.unstubAllEnvs());

test('a reviewer allows each migration, and the verifier catches the table that the judge did not', async ({
  startBot,
}) => {
  const { s, policies } = await example(startBot, [
    { toolCalls: [{ name: 'db__inspect', input: {} }] },
    migrate(ALL_BUT_COMMENTS),
    { text: 'All secure.' },
    migrate(COMMENTS),
    { text: 'All five tables are secured.' },
  ]);
  const place = s.open('Secure the database');
  const card = await s.card('Allow');
  expect(JSON.parse(toolResults(s.asked('main')[1])[0].text)).toHaveLength(5);
  expect(card.text).toContain('CREATE POLICY own_teams ON tasks');
  expect(await policies()).toEqual([]);
  expect(await findMisses()).toContain('In team 1, rls_outsider can add a member.');

  s.press(card, 'Allow');
  const repair = await s.deskShows('ON comments');
  expect(promptOf(s.asked('main')[3])).toContain('In team 2, rls_north can read comments.');
  s.press(repair, 'Allow');
  await s.sees(place, 'All five tables are secured.');
  expect(s.count(place, 'All secure.')).toBe(0);
  expect(await findMisses()).toEqual([]);
});

test('a migration that tries to commit halfway changes nothing', async ({ startBot }) => {
  const { s, policies } = await example(startBot, [
    migrate(`${COMMENTS} COMMIT; SELECT 1 / 0`),
    { text: 'It failed.' },
  ]);
  const place = s.open('Secure the database');
  s.press(await s.card('Allow'), 'Allow');
  await s.sees(place, 'It failed.');
  expect(toolResults(s.asked('main')[1])).toMatchObject([
    { isError: true, text: expect.stringMatching(/transaction/) },
  ]);
  expect(await policies()).toEqual([]);
});
