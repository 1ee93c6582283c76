import type { Log } from '../core/log.js';
import { TimeoutError, withDeadline } from '../core/time.js';
import type { Verdict } from '../core/verdict.js';
import { Parked } from '../core/waiting.js';
import type { Candidate, DecidingEvents, DecidingHook, Decisions } from '../hooks/events.js';
import type { HookFailure, Hooks } from '../hooks/hooks.js';
import { BudgetError } from '../models/meter.js';
import { ModelError } from '../models/model.js';
import { isDatabaseUnavailable } from '../store/unavailable.js';
import { afterStop, afterVerdict, type Completion, withMisses } from './completion.js';
import { jevFirst } from './jev-first.js';
import { ATTACHED_FILE, type Case, type Judge, unusable } from './judge.js';

export const MAX_ANSWER_CHARACTERS = 200_000;

export interface Verifier {
  /** Missing when no model may judge this session. */
  judge: Judge | undefined;
  /** With `jev-first`, Jev. */
  firstJudge?: Judge;
  hooks: Hooks;
  timeLeftMs(): number;
  canRepair(): boolean;
  log: Log;
  signal: AbortSignal;
}

/** `PreVerify`, the structural check, one judgment, `PostVerify`, `Stop`. */
export async function verify(
  verifier: Verifier,
  given: Case,
  attempt: number,
): Promise<{ verdict: Verdict; completion: Completion; requirements: string[] }> {
  const { hooks, canRepair } = verifier;
  const { request, candidate: text, files } = given;
  // To a hook, an observation is a tool call.
  const observations = given.observations.filter(({ tool }) => tool !== ATTACHED_FILE);
  const candidate: Candidate = { request, text, files, observations, attempt };

  const before = await decisionsOf(hooks, 'PreVerify', candidate);
  const strengthened = before.filter((decision) => decision.action === 'strengthen');
  const requirements = [...given.requirements, ...strengthened.flatMap((each) => each.requirements ?? [])];
  const judged = checkStructure(given) ?? (await judgeOnce(verifier, { ...given, requirements }));
  const verdict = withMisses(
    judged,
    strengthened.flatMap((each) => each.misses ?? []),
  );

  const failures = before.filter((decision) => decision.action === 'failed');
  const after = await decisionsOf(hooks, 'PostVerify', { ...candidate, verdict });
  const completion = afterVerdict(verdict, [...failures, ...after], canRepair());
  if (completion.next !== 'deliver') return { verdict, completion, requirements };
  return { verdict, completion: afterStop(await decisionsOf(hooks, 'Stop', candidate), canRepair()), requirements };
}

async function decisionsOf<Name extends DecidingHook>(
  hooks: Hooks,
  name: Name,
  event: DecidingEvents[Name],
): Promise<(Decisions[Name] | HookFailure)[]> {
  const decisions: (Decisions[Name] | HookFailure)[] = [];
  for (const hook of hooks.deciders(name)) {
    const decision = await hook.decide(event);
    if (decision) decisions.push(decision);
  }
  return decisions;
}

/** The faults that need no judge. */
function checkStructure({ candidate, files, badMarks }: Case): Verdict | undefined {
  const fault = (miss: string): Verdict => ({ kind: 'fail', misses: [miss], reflection: '', retryable: true });
  if (files.length === 0 && !/[^\s\p{Cc}\p{Default_Ignorable_Code_Point}]/u.test(candidate))
    return fault('The answer is empty.');
  if (candidate.length > MAX_ANSWER_CHARACTERS) return fault(`The answer is over ${MAX_ANSWER_CHARACTERS} characters.`);
  return badMarks === undefined ? undefined : fault(badMarks);
}

/** A provider's error may quote the trouble of its own database. */
const isOwnDatabaseDown = (error: unknown): boolean => !(error instanceof ModelError) && isDatabaseUnavailable(error);

/** Whatever keeps the judge from a verdict is a `verification_error`. Rejects only when the turn is cut off or parked. */
export async function judgeOnce(
  { judge, firstJudge, timeLeftMs, log, signal }: Omit<Verifier, 'hooks' | 'canRepair'>,
  given: Case,
): Promise<Verdict> {
  if (given.unshown) return unusable(given.unshown);
  if (!judge) return unusable('No configured model may judge this conversation.');
  function onGoingOn(why: string, err?: unknown): void {
    if (isOwnDatabaseDown(err)) throw err;
    log[err ? 'warn' : 'info']({ err, why }, 'Jev leaves an answer to the LLM judge');
  }
  try {
    const timeoutMs = Math.max(0, timeLeftMs());
    const asked = firstJudge ? jevFirst({ jev: firstJudge, llm: judge, timeoutMs, onGoingOn }) : judge;
    const { verdict } = await withDeadline({ timeoutMs, signal }, (deadline) => asked.judge(given, deadline));
    if (verdict.kind === 'verification_error')
      log.warn({ judge: judge.name, problem: verdict.problem }, 'The judge gave no verdict, so the answer is held');
    return verdict;
  } catch (err) {
    signal.throwIfAborted();
    if (err instanceof Parked || isOwnDatabaseDown(err)) throw err;
    log.error({ err, judge: judge.name }, 'The judge could not be used, so the answer is held');
    if (err instanceof BudgetError) return unusable('The budget left nothing to pay the judge with.');
    return unusable(err instanceof TimeoutError ? 'The judge did not reply in time.' : 'The call to the judge failed.');
  }
}
