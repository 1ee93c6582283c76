// `npm run chaos`. docs/drill.md has the method.
import { InvalidArgumentError, Option, program } from 'commander';
import { rollups } from 'd3-array';
import { BREAKS } from './breaks.js';
import { ENDINGS, GUARANTEES } from './check.js';
import { runDrill } from './drill.js';
import { FAULT_NAMES } from './faults.js';

const SECONDS_PER_MESSAGE = 0.15;
const SECONDS_PER_FAULT = 3;
const MESSAGES_PER_KILLER = 150;
const MOST_KILLERS = 8;
const BREACHES_SHOWN = 10;

const wholeFrom = (least) => (text) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to 999999999.`);
};

const options = program
  .name('npm run chaos --')
  .description('Send messages through a fleet while breaking it, and check the promises from outside.')
  .option('--seed <n>', 'decides the messages and the faults', wholeFrom(0), 1)
  .option('--messages <n>', 'how many to send', wholeFrom(1), 2000)
  .option('--faults <n>', 'how many to inject', wholeFrom(0), 100)
  .addOption(new Option('--only <faults...>', 'inject only these').choices(FAULT_NAMES))
  .option('--killers <n>', 'how many messages kill their worker (default: grows with the count)', wholeFrom(0))
  .option('--workers <n>', 'how many to run', wholeFrom(1), 3)
  .option('--seconds <n>', 'the time to spread both over (default: grows with the counts)', wholeFrom(1))
  .option('--patience <seconds>', 'how long to wait for outcomes after that', wholeFrom(1), 200)
  .option('--keep', 'keep the logs, the database and the evidence even if all held')
  .addOption(new Option('--break <name>', 'run a copy of Agate that lacks one safeguard').choices(Object.keys(BREAKS)))
  .parse()
  .opts();
options.seconds ??= Math.ceil(Math.max(options.messages * SECONDS_PER_MESSAGE, options.faults * SECONDS_PER_FAULT));
options.killers ??= Math.min(MOST_KILLERS, Math.ceil(options.messages / MESSAGES_PER_KILLER));

const report = (text) => console.log(`${(performance.now() / 1000).toFixed(1).padStart(6)} s  ${text}`);
const tally = (items, keyOf) =>
  rollups(items, ({ length }) => length, keyOf)
    .map(([key, count]) => `${key} ${count}`)
    .join(', ') || 'none';

function printCheck(claim, failures) {
  console.log(`${failures.length === 0 ? 'held  ' : 'BROKEN'}  ${claim}`);
  for (const failure of failures.slice(0, BREACHES_SHOWN)) console.log(`          ${failure}`);
  if (failures.length > BREACHES_SHOWN) console.log(`          and ${failures.length - BREACHES_SHOWN} more`);
}

const interrupted = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interrupted.abort());

report(`seed ${options.seed}: ${options.messages} messages and ${options.faults} faults in ${options.seconds} s`);
const { breaches, repeats, crashes, evidence, dir } = await runDrill(options, {
  report,
  signal: interrupted.signal,
}).catch((error) => program.error(interrupted.signal.aborted ? 'Interrupted.' : error.stack, { exitCode: 2 }));
report('done\n');

const shown = evidence.conversations.flatMap((conversation) => conversation.shown);
console.log(`Shown:    ${tally(shown, ({ type }) => type)}`);
console.log(
  `Endings:  ${tally(
    shown.filter(({ type }) => ENDINGS.includes(type)),
    ({ text }) => `"${text.split('\n').at(-1).split(/[.,]/)[0]}"`,
  )}`,
);
console.log(`Pressed:  ${tally(evidence.decisions, ({ label }) => label)}`);
console.log(`Effects:  ${tally(evidence.effects, ({ tool }) => tool)}`);
console.log(`Workers killed by: ${tally(evidence.kills, ({ message }) => message)}`);
console.log(`Marked repeats on Telegram: ${repeats}\n`);
for (const [name, claim] of Object.entries(GUARANTEES)) {
  printCheck(
    claim,
    breaches.flatMap(({ guarantee, what }) => (guarantee === name ? what : [])),
  );
}
printCheck('no process ended by itself', crashes);
if (dir) console.log(`\nThe logs, the database and the evidence are kept in ${dir}`);
process.exitCode = breaches.length + crashes.length > 0 ? 1 : 0;
