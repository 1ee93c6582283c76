// An outside assay. A task passes when skills.txt names it, and a line there such as "!hang" makes it misbehave.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';

const [calls] = process.argv.slice(2);
const request = JSON.parse(readFileSync(process.env.CRUCIBLE_REQUEST, 'utf8'));
const skills = readFileSync('skills.txt', 'utf8').split('\n');
appendFileSync(calls, `${JSON.stringify({ ...request, cwd: process.cwd(), pid: process.pid, skills })}\n`);

const rows = request.tasks.map(({ id, answer }) => ({
  task: id,
  trial: 0,
  status: 'completed',
  reward: skills.includes(id) ? 1 : 0,
  failures: skills.includes(id) ? [] : [skills.includes('!rude') ? 'rude' : 'wrong_answer'],
  usage: { calls: skills.includes('!costly') ? 100 : 1 },
  transcript: answer,
}));
if (skills.includes('!drop')) rows.pop();
if (skills.includes('!foreign')) rows[0].contract = 'another';
if (skills.includes('!garble')) rows[1].reward = 'high';
writeFileSync(process.env.CRUCIBLE_ROWS, rows.map((row) => JSON.stringify(row)).join('\n'));

if (skills.includes('!crash')) process.exit(3);
if (skills.includes('!hang') && !existsSync(`${calls}.released`)) setInterval(() => {}, 1000);
