import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OperatorError } from '../core/errors.js';
import { type Bench, withCheckout } from './bench.js';
import { type Command, runToSuccess } from './command.js';
import type { Feedback } from './feedback.js';
import { copyCommit, findCommit, git, parentsOf, short } from './git.js';
import type { Plan } from './plan.js';
import type { Attempt } from './records.js';
import { isCandidate } from './refs.js';

export interface Brief {
  bench: Bench;
  head: string;
  feedback: Feedback;
  logFile: string;
  signal: AbortSignal;
}

export interface Proposal {
  replayOf?: string;
  /** Gives the candidate, which by then is in the repository. */
  make(brief: Brief): Promise<string>;
}

/** Gives the next proposal, given the attempts that have a verdict, or nothing when it has no more. */
export type Producer = (decided: readonly Attempt[]) => Proposal | undefined;

/** Lets `edit` commit in a checkout of the head, and takes its HEAD. It is only fetched from, whatever its config. */
const commitOf = ({ bench, head }: Brief, edit: (checkout: string) => Promise<void>): Promise<string> =>
  withCheckout(bench, head, async (checkout) => {
    await edit(checkout);
    const [commit] = /^[\da-f]+(?=\tHEAD$)/m.exec(await git(bench.repository, ['ls-remote', checkout, 'HEAD'])) ?? [];
    if (!commit || commit === head) throw new Error('It made no commit.');
    await copyCommit(checkout, bench.repository, commit, []);
    return commit;
  });

export function commandProducer(command: Command & { attempts: number }, home: string): Producer {
  // The producer is no part of the commit that it edits, so a word such as ./propose.js is beside the campaign file.
  const words = command.command.map((word) => (/^\.\.?\//.test(word) ? join(home, word) : word));
  const make = (brief: Brief): Promise<string> =>
    commitOf(brief, async (cwd) => {
      const { bench, feedback, logFile, signal } = brief;
      const variables = { CRUCIBLE_FEEDBACK: join(await bench.folder(), 'feedback.json') };
      await writeFile(variables.CRUCIBLE_FEEDBACK, JSON.stringify(feedback));
      await runToSuccess({ ...command, command: words }, { cwd, variables, logFile, signal });
    });
  return (decided) => (decided.filter(({ replayOf }) => !replayOf).length < command.attempts ? { make } : undefined);
}

async function replay(commit: string, brief: Brief): Promise<string> {
  const { repository } = brief.bench;
  if ((await parentsOf(repository, commit)).join() === brief.head) return commit;
  return commitOf(brief, async (checkout) => {
    await copyCommit(repository, checkout, commit, ['--depth=2']);
    await git(checkout, ['cherry-pick', '--keep-redundant-commits', commit]).catch(async (error: unknown) => {
      const unmerged = await git(checkout, ['diff', '--name-only', '-z', '--diff-filter=U']);
      const paths = unmerged.split('\0').filter(Boolean).join(', ');
      if (!paths) throw error;
      throw new Error(`${short(commit)} conflicts with the head in ${paths}, so rebase it on ${short(brief.head)}.`);
    });
  });
}

/** Offers each commit's change on the head, until it has a verdict other than an INVALID from an earlier run. */
export function replayProducer(commits: readonly string[]): Producer {
  let firstOfRun: number | undefined;
  return (decided) => {
    firstOfRun ??= decided.length;
    const since = firstOfRun;
    const settled = decided.filter(({ decision }, at) => at >= since || decision?.verdict !== 'INVALID');
    const commit = commits.find((each) => !settled.some(({ replayOf }) => replayOf === each));
    return commit ? { replayOf: commit, make: (brief) => replay(commit, brief) } : undefined;
  };
}

/** A replay takes one commit's change. That is all of a candidate, but may be only the end of a branch. */
async function leftOutBy(repository: string, commit: string, head: string, replayed: string[]): Promise<number> {
  if (await isCandidate(repository, commit)) return 0;
  const ahead = await git(repository, ['rev-list', commit, `^${head}`, '--']);
  return ahead.split('\n').filter((each) => each && !replayed.includes(each)).length;
}

export async function producerOf({ producer, home, workTree, repository }: Plan, head: string): Promise<Producer> {
  if (producer.kind === 'command') return commandProducer(producer, home);
  const commits: string[] = [];
  for (const revision of producer.commits) {
    const commit = await findCommit(workTree, revision);
    if (!commit) throw new OperatorError(`producer.commits: ${workTree} has no commit "${revision}" to replay.`);
    commits.push(commit);
  }
  for (const [at, commit] of commits.entries()) {
    const leftOut = await leftOutBy(repository, commit, head, commits);
    if (leftOut === 0) continue;
    throw new OperatorError(
      `A replay takes one commit, and "${producer.commits[at]}" builds on ${leftOut} more that the search head lacks. ` +
        `Squash the change into one commit on ${short(head)}.`,
    );
  }
  return replayProducer(commits);
}
