// Runs a command with another major version of Node first on its PATH, and installs that version if it is missing:
//   node --import tsx scripts/with-node.js 24 npm test
import { spawnSync } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { installNode } from '../test/integrations/programs.ts';

const [major, program, ...args] = process.argv.slice(2);
if (!/^\d+$/.test(major) || !program) throw new Error('Give a major version of Node, and then a command.');

const node = await installNode(Number(major));
console.error(`Running with ${node}`);
const env = { ...process.env, PATH: [dirname(node), process.env.PATH].join(delimiter) };
const { status, error } = spawnSync(program, args, { env, stdio: 'inherit' });
if (error) throw error;
process.exitCode = status ?? 1;
