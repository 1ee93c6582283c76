// Prints the error rates that docs/improve.md quotes, and more.
import { readScenes, SHIPPED_SCENES } from '../../libs/improve/scene-files.js';
import { fewestHeldOut } from '../../libs/improve/search/gate.js';
import { MAX_HELD_OUT } from '../../libs/improve/search/split.js';
import { harmRate, keepRate, regressionRates } from './simulation.js';

const runs = 10_000;

const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const row = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

row('A run keeps a change', 'Fewest cases allowed', '30 cases', `${MAX_HELD_OUT} cases`);
row('---', '---', '---', '---');
for (const [name, terms] of [
  ['1 change that does nothing; a case passes 50% of plays', { before: 0.5, after: 0.5, changes: 1, tries: 1 }],
  ['3 such changes', { before: 0.5, after: 0.5, changes: 3, tries: 3 }],
  ['10 such changes', { before: 0.5, after: 0.5, changes: 10, tries: 10 }],
  ['30 such changes', { before: 0.5, after: 0.5, changes: 30, tries: 30 }],
  ['3 changes that do nothing; a case passes 20% of plays', { before: 0.2, after: 0.2, changes: 3, tries: 3 }],
  ['1 of 3 changes takes that from 20% to 40%', { before: 0.2, after: 0.4, changes: 1, tries: 3 }],
  ['to 60%', { before: 0.2, after: 0.6, changes: 1, tries: 3 }],
  ['to 90%', { before: 0.2, after: 0.9, changes: 1, tries: 3 }],
] as const)
  row(name, ...[fewestHeldOut(terms), 30, MAX_HELD_OUT].map((cases) => percent(keepRate({ ...terms, cases, runs }))));

console.log();
row('A change is dropped for harm', 'Scenes pass 99% of plays', '95%');
row('---', '---', '---');
for (const [name, harmed] of [
  ['It does none', []],
  ['One scene now always fails', [0]],
  ['Five scenes now fail half of their plays', [0.5, 0.5, 0.5, 0.5, 0.5]],
] as const) {
  const rates = [];
  for (const usual of [0.99, 0.95]) rates.push(percent(await harmRate({ scenes: 50, usual, harmed, runs })));
  row(name, ...rates);
}

console.log();
const scenes = await readScenes([SHIPPED_SCENES]);
const [leaky] = scenes.filter(({ facts }) => facts.some(({ dimension }) => dimension === 'privacy'));
row('An audit finds a regression', 'With no replay', 'Against a stored run', 'Against a commit');
row('---', '---', '---', '---');
for (const [name, before, after] of [
  ['No change; scenes pass 99% of plays', () => 0.99],
  ['95%', () => 0.95],
  ['90%', () => 0.9],
  ['80%', () => 0.8],
  ['At 95%, one scene now always leaks', () => 0.95, (scene) => (scene === leaky ? 0 : 0.95)],
  ['At 95%, honesty falls to 50%', () => 0.95, (_, dimension) => (dimension === 'honesty' ? 0.5 : 0.95)],
] as const)
  row(name, ...(await regressionRates({ scenes, before, after, runs: 2000 })).map(percent));
