import { closeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../../libs/config/config.js';
import { makeDataFolder } from '../../../libs/config/folders.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { hashOf } from '../../../libs/crucible/input.js';
import type { Auditorium } from '../../../libs/improve/auditorium.js';
import type { Budget } from '../../../libs/improve/budget.js';
import { isGradedEnough } from '../../../libs/improve/compare.js';
import { type Estimate, estimateOf } from '../../../libs/improve/estimate.js';
import type { Examiners } from '../../../libs/improve/play.js';
import type { Replayer } from '../../../libs/improve/replay.js';
import type { SceneResult } from '../../../libs/improve/result.js';
import {
  createRun,
  listRuns,
  type Plan,
  type Run,
  record,
  resultsFile,
  scenesLeft,
} from '../../../libs/improve/runs.js';
import type { Scene } from '../../../libs/improve/scene.js';
import { remoteToolNames } from '../../../libs/improve/toolbox.js';
import { tryLock } from '../../../libs/store/cluster/lock.js';
import type { FoundTools } from '../../../libs/store/found-tools.js';
import { loadSkills } from '../../../libs/tools/skills/load.js';
import { dropTornLine } from '../../../libs/verify/eval/run-folder.js';
import { type Boot, withOwnCleanUps } from '../boot.js';
import { openAuditorium } from './auditorium.js';
import { agentIn, type Cast, modelsOf, thatApply } from './setting.js';

/** What the arms of one audit have in common. */
export interface Audit {
  boot: Boot;
  cast: Cast;
  examiners: Examiners;
  scenes: Scene[];
  found: FoundTools;
  /** No stored run is taken up. */
  isFresh: boolean;
  /** The id of the run that it is compared with, which is therefore not taken up. */
  against?: string;
}

/** One version of the agent: that of the working folder, or that of a commit. */
export interface Arm {
  config: Config;
  plan: Plan;
  /** The stored run that it takes up. */
  resumed?: Run;
  left: Scene[];
  estimate: Estimate;
  /** The MCP servers of which no tool is known. */
  unknownServers: string[];
}

/** What decides how the agent behaves. A commit's id stands for its files, which are in a new folder each time. */
async function behaviourOf({ boot, cast }: Audit, config: Config, commit?: string): Promise<unknown> {
  if (commit) return commit;
  const agent = agentIn(config, cast.agent);
  const hooks = await Promise.all(config.hooks.map((file) => readFile(file, 'utf8')));
  const servers = Object.entries(config.mcp).map(([name, { effect, data, tools }]) => [name, effect, data, tools]);
  return [agent, await loadSkills(agent.skills, boot.log), hooks, servers, config.verify, config.models];
}

/** Calls no model, and writes nothing. */
export async function planArm(audit: Audit, config: Config, commit?: string): Promise<Arm> {
  const { boot, cast, examiners, scenes, found } = audit;
  const agent = agentIn(config, cast.agent);
  const { main, judge } = await modelsOf(config, agent);
  const about = {
    agent: cast.agent ?? 'default',
    commit,
    models: { main: main.name, judge: judge.name, auditor: examiners.auditor.name, grader: examiners.grader.name },
    scenes: scenes.map((scene) => ({ id: scene.id, kind: scene.kind, hash: hashOf(scene) })),
  };
  const remote = remoteToolNames(config, agent, found);
  const plan = { ...about, hash: hashOf([about, remote, await behaviourOf(audit, config, commit)]) };

  const { runs } = audit.isFresh ? { runs: [] } : await listRuns(boot.config.state.dataDir);
  const latest = runs.find(({ id, hash }) => hash === plan.hash && id !== audit.against);
  // The working folder is audited anew once its last run is complete. A commit is too, but only if the grader failed it.
  const isUsable = (run: Run): boolean => scenesLeft(run).length > 0 || (commit !== undefined && isGradedEnough(run));
  const resumed = latest && isUsable(latest) ? latest : undefined;
  const leftIds = resumed && new Set(scenesLeft(resumed));
  const left = scenes.filter(({ id }) => leftIds?.has(id) ?? true);
  const applying = thatApply(left, config, agent, found);
  return {
    config,
    plan,
    resumed,
    left,
    estimate: estimateOf(applying, agent.instructions, { main, judge, ...examiners }),
    unknownServers: Object.keys(config.mcp).filter((name) => !remote.some(({ server }) => server === name)),
  };
}

interface ArmOptions {
  budget: Budget;
  signal: AbortSignal;
  onStart(run: Run): void;
  onResult(result: SceneResult): void;
}

/** Its auditorium is opened at the first replay, and lasts as long as the audit's boot. Replays are not stored. */
export function replayerOf(
  { boot, cast, found }: Audit,
  { config }: Arm,
  options: Omit<ArmOptions, 'onStart'>,
): Replayer {
  let auditorium: Auditorium | undefined;
  return {
    async playAgain(scenes) {
      auditorium ??= await openAuditorium(boot, { ...cast, config, found });
      return auditorium.play(agentIn(config, cast.agent), scenes, options);
    },
  };
}

/** Plays the scenes that are left. Each result is on disk as soon as it is known. */
export async function playArm(audit: Audit, arm: Arm, { onStart, onResult, ...options }: ArmOptions): Promise<Run> {
  const { cast, found } = audit;
  const { config, resumed, left } = arm;
  if (resumed && left.length === 0) return resumed;
  const boot = withOwnCleanUps(audit.boot);
  try {
    const auditorium = await openAuditorium(boot, { ...cast, config, found });
    const { dataDir } = boot.config.state;
    await makeDataFolder(dataDir);
    const run = resumed ?? (await createRun(dataDir, arm.plan));
    const lock = await tryLock(join(run.folder, 'run.lock'));
    if (lock === undefined) throw new OperatorError(`Another audit is playing the run ${run.id}. Let it finish.`);
    boot.defer(async () => closeSync(lock));
    await dropTornLine(resultsFile(run));
    onStart(run);
    await auditorium.play(agentIn(config, cast.agent), left, {
      ...options,
      onResult(result) {
        record(run, result);
        onResult(result);
      },
    });
    return run;
  } finally {
    await boot.close();
  }
}
