import type { Config, ModelRef, ToolPolicy } from '../../../libs/config/config.js';
import { requireVariables } from '../../../libs/config/load.js';
import { type Finding, failed, ok, warning } from '../../../libs/core/finding.js';
import { redactor } from '../../../libs/core/secrets.js';
import { withDeadline } from '../../../libs/core/time.js';
import { secondOfSilence } from '../../../libs/models/audio.js';
import { nameOf } from '../../../libs/models/catalog.js';
import { type Lineup, lineupsOf } from '../../../libs/models/choose.js';
import { JEV_KEYS, jevRoute, openJev } from '../../../libs/models/jev/jev.js';
import { openModel } from '../../../libs/models/open.js';
import { explainCall, PROBE_TIMEOUT_MS, probeModel, probeTools, withTraits } from '../../../libs/models/probe.js';
import { openTranscriber } from '../../../libs/models/transcribe.js';
import { bindPlan, type Toolset } from '../../../libs/tools/plan.js';
import { mayUse } from '../../../libs/tools/policy.js';
import { jevJudge } from '../../../libs/verify/jev-judge.js';
import { type Judge, PLAINLY_RIGHT } from '../../../libs/verify/judge.js';
import { llmJudge } from '../../../libs/verify/llm-judge.js';
import { catalog } from '../catalog.js';
import { checkJevFirst } from './jev-first.js';

async function tryJudge(judge: Judge, { verify }: Config): Promise<Finding> {
  const { verdict } = await withDeadline(verify, (signal) => judge.judge(PLAINLY_RIGHT, signal));
  const fix = "Choose another with models.judge, verify.engine or the agent's own judge.";
  switch (verdict.kind) {
    case 'pass':
      return ok('judge', `${judge.name} passes a right answer`);
    case 'fail':
      return warning('judge', `${judge.name} failed a plainly right answer. ${fix}`);
    case 'verification_error':
      return failed('judge', `${judge.name} would hold every answer. ${verdict.problem} ${fix}`);
  }
}

async function checkJudge({ judge: ref, verify }: Lineup, config: Config): Promise<Finding[]> {
  const { engine, provider } = verify;
  const route = engine === 'jev' ? jevRoute(provider, config) : undefined;
  const keyless = warning('Jev', `It has no key, so the LLM judge stays. Set ${JEV_KEYS[provider]}.`);
  const notes = engine !== 'llm' && !jevRoute(provider, config) ? [keyless] : [];
  try {
    const judge = route
      ? jevJudge(await openJev(route, config), redactor(config.secrets), verify)
      : llmJudge(await openModel(ref, config, { attempts: 2 }));
    const finding = await tryJudge(judge, config);
    return [...notes, route ? finding : await withTraits(finding, ref, config)];
  } catch (error) {
    const keyVariable = route ? JEV_KEYS[route.provider] : config.providers[ref.provider]?.apiKeyEnv;
    return [...notes, failed('judge', explainCall(error, keyVariable))];
  }
}

export async function checkTranscriber(ref: ModelRef, config: Config): Promise<Finding> {
  try {
    const transcribe = await openTranscriber(ref, config, { attempts: 2 });
    await withDeadline({ timeoutMs: PROBE_TIMEOUT_MS }, (signal) =>
      transcribe(secondOfSilence(), 'silence.wav', signal, (_call, _signal, run) => run({})),
    );
    return ok('transcription', `${nameOf(ref)} takes a recording`);
  } catch (error) {
    return failed('transcription', explainCall(error, config.providers[ref.provider]?.apiKeyEnv));
  }
}

/** Agents that do not share the models of the default agent are named. */
async function about({ agents }: Lineup, checked: Promise<Finding | Finding[]>): Promise<Finding[]> {
  const whose = agents.includes('default') ? '' : ` of ${agents.join(', ')}`;
  return [await checked].flat().map((finding) => ({ ...finding, subject: finding.subject + whose }));
}

const policiesOf = ({ agents }: Config, names = Object.keys(agents)): ToolPolicy[] =>
  names.flatMap((name) => agents[name]?.tools ?? []);

/** A model that cannot call tools will do for agents that are denied them all. */
const withoutNeedlessTools = (policies: ToolPolicy[]): { tools?: [] } =>
  policies.some((policy) => catalog.tools.some((tool) => mayUse(tool, policy, 'DAEMON'))) ? {} : { tools: [] };

/** Offers each agent's model the tools of MCP servers that the agent has in a chat. */
export async function checkOfferedTools(toolset: Toolset, config: Config): Promise<Finding[]> {
  if (toolset.tools.length === 0 || config.unset.length > 0) return [];
  const findings = lineupsOf(config).map((lineup) => {
    const specs = policiesOf(config, lineup.agents).flatMap((policy) => bindPlan(toolset, policy, 'DAEMON').specs);
    const tools = [...new Map(specs.map((spec) => [spec.name, spec])).values()];
    const { main, effort } = lineup;
    return tools.length > 0 ? about(lineup, probeTools('MCP tools', main, config, { effort, tools })) : [];
  });
  return (await Promise.all(findings)).flat();
}

function checkMain({ main, effort, agents }: Lineup, config: Config): Promise<Finding> {
  return probeModel('main model', main, config, { effort, ...withoutNeedlessTools(policiesOf(config, agents)) });
}

export async function checkModels(config: Config): Promise<Finding[]> {
  requireVariables(config);
  const lineups = lineupsOf(config);
  const { fallbacks, transcribe } = config.models;
  const findings = await Promise.all([
    ...lineups.map((each) => about(each, checkMain(each, config))),
    ...fallbacks.map((ref) => probeModel('fallback model', ref, config, withoutNeedlessTools(policiesOf(config)))),
    ...lineups.map((each) => about(each, checkJudge(each, config))),
    checkJevFirst(config),
    transcribe ? checkTranscriber(transcribe, config) : [],
  ]);
  return findings.flat();
}
