import { finished } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Rest } from '../../../libs/admission/local/follow.js';
import { followTurn, refusalOf } from '../../../libs/admission/local/follow.js';
import type { Line } from '../../../libs/admission/local/line.js';
import { withSourceList } from '../../../libs/core/passage.js';
import type { Outcome } from '../../../libs/store/records.js';
import { type Boot, withBoot } from '../boot.js';
import { linesFor } from '../local/lines.js';
import { reserveStdout } from '../local/stdout.js';
import { inert } from '../output.js';
import { approverOn } from '../terminal/approver.js';
import { saveFiles } from '../terminal/files.js';
import { logAsText } from '../terminal/log.js';
import { promptFrom } from '../terminal/prompt.js';
import { confirmOn, openScreen, type Screen } from '../terminal/screen.js';

interface AskOptions {
  agent?: string;
  verify: boolean;
  json?: boolean;
}

const EXIT: Partial<Record<Outcome['kind'], number>> = { answered: 0, held: 3 };
const EXIT_NO_ANSWER = 4;
const EXIT_INTERRUPTED = 130;

/** A call is put to the person if there is one, and denied if not. All else is left open for `agate review`. */
function runTurn(line: Line, screen?: Screen): Promise<Rest> {
  let stopping = false;
  const stop = (): void => {
    if (stopping) {
      screen?.close();
      process.exit(EXIT_INTERRUPTED);
    }
    stopping = true;
    line.command('stop').catch(() => {}); // `followTurn` meets the same failure, and reports it.
  };
  process.on('SIGTERM', stop).on('SIGHUP', stop);
  if (screen) screen.onInterrupt(stop);
  else process.on('SIGINT', stop);

  const approver = screen && approverOn(screen, line);
  return followTurn(line, {
    async review(review) {
      const { subject } = review.item;
      if (subject.kind !== 'tool') return false;
      if (approver) return approver(review);
      console.error(inert(`Denied ${subject.tool}: it needs approval, and there is no terminal to ask at.`));
      await line.decide(review.id, 'deny');
      return true;
    },
  });
}

async function ask(boot: Boot, words: string[], { agent, verify, json }: AskOptions): Promise<void> {
  const stdout = reserveStdout();
  const print = (text: string): Promise<void> => finished(stdout.end(`${text}\n`));
  const { limits, state } = boot.config;
  const prompt = await promptFrom(words, limits.messageCharacters);
  const attended = process.stdin.isTTY && process.stderr.isTTY && !words.includes('-');
  const screen = attended ? openScreen(process.stderr) : undefined;

  let result: Rest & { sessionId: string; files: string[] };
  try {
    const line = await linesFor(boot, screen && confirmOn(screen))();
    boot.defer(line.close);
    const { sessionId } = await line.open({ entry: 'ask', agent });
    await line.send(prompt, { skipVerify: !verify });
    const { outcome, spent } = await runTurn(line, screen);
    const files = await saveFiles(line, state.dataDir, outcome.kind === 'answered' ? outcome.files : []);
    result = { sessionId, outcome, spent, files };
  } finally {
    screen?.close();
  }

  const { outcome, files, ...rest } = result;
  process.exitCode = EXIT[outcome.kind] ?? EXIT_NO_ANSWER;
  if (json) await print(JSON.stringify({ ...outcome, files, ...rest }, null, 2));
  if (outcome.kind !== 'answered') return console.error(refusalOf(outcome));
  if (json) return;
  const text = withSourceList(outcome);
  await print(process.stdout.isTTY ? inert(text) : text);
  for (const path of files) console.error(inert(`File: ${path}`));
}

export const define = (command: Command): Command =>
  command
    .description('run one turn, and print the verified answer')
    .argument('[prompt...]', 'the prompt. Standard input is read if there is none, or added to it with -')
    .option('--agent <name>', 'the agent to ask')
    .option('--no-verify', 'skip the judge for this run')
    .option('--json', 'print the whole outcome as JSON')
    .action((words, options) =>
      withBoot({ logLevel: 'warn', logTo: logAsText(console.error) }, (boot) => ask(boot, words, options)),
    );
