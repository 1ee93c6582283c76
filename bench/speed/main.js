// npm run bench [-- floor | loads | growth]. Linux only, since memory is read from /proc. It exits 1 if a target is missed.
import { availableParallelism, loadavg } from 'node:os';
import { bystanders } from './bystander.js';
import { growth } from './growth.js';
import { targets } from './targets.js';
import { uploadMemory } from './uploads.js';

const loads = async () => [...(await bystanders()), await uploadMemory()];
const all = async () => [...(await targets()), ...(await loads())];

const [name = 'all', ...rest] = process.argv.slice(2);
const suite = new Map(Object.entries({ all, floor: targets, loads, growth })).get(name);
if (!suite || rest.length > 0) {
  console.error('Usage: npm run bench [-- floor | loads | growth]');
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(2)}. This takes some minutes.`,
);
const rounded = (value) => (typeof value === 'number' ? Number(value.toFixed(value < 100 ? 2 : 0)) : value);
const rows = (await suite()).map(({ what, ...row }) => {
  const met = row.figure <= (row.most ?? Infinity) && row.figure >= (row.least ?? 0);
  if (!met) process.exitCode = 1;
  return [what, { ...Object.fromEntries(Object.entries(row).map(([key, value]) => [key, rounded(value)])), met }];
});
console.table(Object.fromEntries(rows));
