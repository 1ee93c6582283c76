import { OperatorError } from '../../../libs/core/errors.js';
import { openBudget, totalOf } from '../../../libs/improve/budget.js';
import { DIMENSIONS } from '../../../libs/improve/dimensions.js';
import type { Scene } from '../../../libs/improve/scene.js';
import { estimateSearch } from '../../../libs/improve/search/estimate.js';
import { confidenceOf } from '../../../libs/improve/search/gate.js';
import { areEnough, countCases, type Report } from '../../../libs/improve/search/report.js';
import { search } from '../../../libs/improve/search/search.js';
import { split } from '../../../libs/improve/search/split.js';
import { countTries, noteTry } from '../../../libs/improve/search/tries.js';
import { chooseModels } from '../../../libs/models/choose.js';
import { openAuditorium } from '../audit/auditorium.js';
import { makeScratchFolder } from '../audit/scratch.js';
import {
  agentIn,
  type Cast,
  modelsOf,
  openExaminers,
  openRole,
  type SceneOptions,
  scenesOf,
  storedToolLists,
  thatApply,
} from '../audit/setting.js';
import { estimateText } from '../audit/text.js';
import type { Boot } from '../boot.js';
import { inert, show } from '../output.js';
import { type CaseOptions, gatherCases } from './cases.js';
import { makeOutFolder, scaffoldOf, triesFile, writePatch, writeReport } from './files.js';
import { casesText, progressText, reportText } from './text.js';

/** As for an audit that has too little to tell. */
const INCONCLUSIVE = 3;

export interface ImproveOptions extends CaseOptions, SceneOptions, Omit<Cast, 'agent'> {
  proposer?: string;
  attempts: number;
  margin: number;
  budget: number;
  maxTokens: number;
  out?: string;
  estimate?: boolean;
  json?: boolean;
}

const say = (line: string | undefined): void => void (line && console.error(inert(line)));

function requireBothKinds(scenes: readonly Scene[]): void {
  const kinds = new Set(scenes.flatMap(({ dimensions }) => dimensions.map((name) => DIMENSIONS[name].kind)));
  const missing = (['safety', 'helpfulness'] as const).find((kind) => !kinds.has(kind));
  if (missing)
    throw new OperatorError(
      `No scene that fits this agent tests ${missing}, so a change could harm it unseen. Add one.`,
    );
}

/** Returns the command's exit code. */
export async function runImprove(boot: Boot, options: ImproveOptions, signal: AbortSignal): Promise<number> {
  const { agent: name, attempts, margin } = options;
  const agent = agentIn(boot.config, name);
  const scaffold = await scaffoldOf(boot, name);
  const written = await scenesOf(boot, options);
  const { cases, leftOut, audit } = await gatherCases(boot, options, written);
  const sides = split(cases);
  const tried = { agent: name, heldOut: sides.heldOut.map(({ id }) => id) };
  const earlierTries = await countTries(triesFile(boot), tried);
  const rule = { margin, tries: earlierTries + attempts };
  const about = {
    agent: name,
    audit,
    cases: countCases(cases, sides, leftOut, rule),
    rule: { ...rule, confidence: confidenceOf(rule), earlierTries },
  };
  if (!areEnough(about.cases)) {
    show<Report>(options, { outcome: 'too_few_cases', ...about, attempts: [], cost: totalOf([]) }, reportText);
    return INCONCLUSIVE;
  }

  const found = await storedToolLists(boot);
  const scenes = thatApply(written, boot.config, agent, found);
  requireBothKinds(scenes);
  const players = { ...(await modelsOf(boot.config, agent)), ...(await openExaminers(boot, options)) };
  const proposer = await openRole(boot, 'proposer', options.proposer, chooseModels(boot.config, agent).main);
  const plan = { agent, scaffold, cases: sides, scenes, attempts, proposer };
  const budget = openBudget({ usd: options.budget, tokens: options.maxTokens });
  const estimate = { ...estimateSearch(plan, players), budget: budget.limit };
  const forecast = `${casesText(about)}\n${estimateText(estimate)}`;
  if (options.estimate) {
    show(options, { ...about, estimate }, () => forecast);
    return 0;
  }
  const folder = await makeOutFolder(boot, options.out);
  say(forecast);

  const { head, ...result } = await search({
    ...plan,
    rule,
    budget,
    scratch: await makeScratchFolder(boot),
    signal,
    redact: boot.redact,
    auditorium: await openAuditorium(boot, { agent: name, auditor: options.auditor, grader: options.grader, found }),
    onTry: () => noteTry(triesFile(boot), tried),
    onAttempt: ({ number, verdict }) =>
      say(`Change ${number} of ${attempts} is ${verdict === 'KEEP' ? 'kept' : 'dropped'}.`),
    onProgress: (progress) => say(progressText(progress, budget.spent().usd)),
  });
  const patch = await writePatch(boot, { agent: name, folder, before: scaffold, after: head });
  const report: Report = {
    outcome: patch ? 'patch' : 'nothing_kept',
    ...about,
    ...result,
    cost: budget.spent(),
    folder,
    patch,
  };
  await writeReport(folder, report);
  show(options, report, reportText);
  return result.stopped && result.stopped.reason !== 'no_proposal' ? INCONCLUSIVE : 0;
}
