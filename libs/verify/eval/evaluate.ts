import pLimit from 'p-limit';
import { messageOf, OperatorError } from '../../core/errors.js';
import type { Redact } from '../../core/secrets.js';
import { clip } from '../../core/text.js';
import { TimeoutError, withDeadline } from '../../core/time.js';
import { ModelError } from '../../models/model.js';
import type { Judge, Judgment } from '../judge.js';
import { type CaseLine, shownOf } from './cases.js';
import { type Reply, type Run, record, repliesOf } from './run-folder.js';

export interface Evaluation {
  judges: readonly Judge[];
  concurrency: number;
  /** Also repeats the calls that gave no reply. A reply that came is never asked for again. */
  retryFailed: boolean;
  redact: Redact;
  onProgress(done: number, total: number): void;
}

type Result = Pick<Reply, 'raw' | 'problem' | 'tokens' | 'usd' | 'wentOn'>;

function resultOf({ verdict, raw, cutShort, usage, wentOn }: Judgment): Result {
  const isReadable = raw !== undefined && !cutShort;
  return {
    raw,
    problem: !isReadable && verdict.kind === 'verification_error' ? verdict.problem : undefined,
    tokens: usage && usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens,
    usd: usage?.usd,
    wentOn,
  };
}

/** A refused key or an empty account says nothing of the judge, and would meet every other case too. */
export function stopIfRefused(error: unknown): void {
  if (error instanceof ModelError && (error.kind === 'auth' || error.kind === 'billing'))
    throw new OperatorError(`${messageOf(error)}\nFix the key or the account. The same command then resumes the run.`);
}

async function ask(judge: Judge, line: CaseLine, timeoutMs: number): Promise<Result> {
  try {
    return resultOf(await withDeadline({ timeoutMs }, (signal) => judge.judge(shownOf(line), signal)));
  } catch (error) {
    if (error instanceof TimeoutError) return { problem: 'The judge did not reply in time.' };
    if (!(error instanceof ModelError)) throw error;
    stopIfRefused(error);
    return { problem: `The call failed: ${clip(error.message, 300)}` };
  }
}

/** Puts each case to each judge that has not had it yet. Every reply is stored as it comes. */
export async function evaluate(run: Run, evaluation: Evaluation): Promise<void> {
  const { judges, concurrency, retryFailed, redact, onProgress } = evaluation;
  const stored = new Map(judges.map((judge) => [judge, repliesOf(run, judge.name)]));
  const isOpen = (reply: Reply | undefined): boolean => !reply || (retryFailed && reply.raw === undefined);
  // Case by case, so that an interrupted run is still paired, and a slow hour is slow for every judge.
  const open = run.cases.flatMap((line) =>
    judges.filter((judge) => isOpen(stored.get(judge)?.get(line.id))).map((judge) => ({ judge, line })),
  );
  const total = run.cases.length * judges.length;
  let done = total - open.length;
  onProgress(done, total);

  const failures: unknown[] = [];
  await pLimit(concurrency).map(open, async ({ judge, line }) => {
    // After a failure, the calls under way are paid for, so they are left to end and are stored.
    if (failures.length > 0) return;
    try {
      const started = performance.now();
      const { raw, problem, ...rest } = await ask(judge, line, run.manifest.timeoutMs);
      const latencyMs = Math.round(performance.now() - started);
      const said = { raw: raw && redact(raw), problem: problem && redact(problem) };
      record(run, { judge: judge.name, case: line.id, latencyMs, ...said, ...rest });
      onProgress(++done, total);
    } catch (error) {
      failures.push(error);
    }
  });
  if (failures.length > 0) throw failures[0];
}
