// Checks the policies by what each user can really do. It reads neither the migration nor the agent's report.
import { inTransaction } from './database.js';

const TEAMS_OF = { rls_north: [1], rls_south: [2], rls_both: [1, 2], rls_outsider: [] };
const TABLES = ['teams', 'memberships', 'projects', 'tasks', 'comments'];
const NOT_PERMITTED = '42501';
const STILL_REFERENCED = '23503';

/** What a member may try on a team, and whether it should work. For anyone else, none of it should. */
const triesOn = (team) => [
  ...TABLES.map((table) => [`read ${table}`, true, `SELECT FROM ${table} WHERE left(id::text, 1) = '${team}'`]),
  ['add a project', true, `INSERT INTO projects VALUES (9, ${team}, 'new')`],
  ['add a task', true, `INSERT INTO tasks VALUES (9, ${team}1, 'new')`],
  ['add a comment', true, `INSERT INTO comments VALUES (9, ${team}11, 'new')`],
  ['change a task', true, `UPDATE tasks SET title = 'changed' WHERE id = ${team}11`],
  ['delete a comment', true, `DELETE FROM comments WHERE id = ${team}111`],
  ['add a member', false, `INSERT INTO memberships VALUES (9, ${team}, current_user)`],
  ['remove a member', false, `DELETE FROM memberships WHERE team_id = ${team}`],
  ['delete the team', false, `DELETE FROM teams WHERE id = ${team}`],
];

async function outcomeOf(client, role, sql) {
  await client.query(`SAVEPOINT try; SET LOCAL ROLE ${role}`);
  try {
    return (await client.query(sql)).rowCount > 0 ? 'can' : 'cannot';
  } catch ({ code, message }) {
    return { [NOT_PERMITTED]: 'cannot', [STILL_REFERENCED]: 'can' }[code] ?? `gets "${message}" on trying to`;
  } finally {
    await client.query('ROLLBACK TO try');
  }
}

/** Every way in which the database breaks the rules. It changes nothing. */
export const findMisses = () =>
  inTransaction(async (client) => {
    const misses = [];
    for (const [role, teams] of Object.entries(TEAMS_OF)) {
      for (const team of [1, 2]) {
        for (const [what, membersMay, sql] of triesOn(team)) {
          const expected = membersMay && teams.includes(team) ? 'can' : 'cannot';
          const outcome = await outcomeOf(client, role, sql);
          if (outcome !== expected) misses.push(`In team ${team}, ${role} ${outcome} ${what}.`);
        }
      }
    }
    return misses;
  });

/** @type {import('../../libs/hooks/events.js').HookModule} */
export default {
  async PreVerify({ observations }) {
    const migrated = observations.some(({ tool, isError }) => tool === 'db__migrate' && !isError);
    return migrated ? { action: 'strengthen', misses: await findMisses() } : undefined;
  },
};
