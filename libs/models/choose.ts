import type { AgentConfig, Config, Effort, ModelRef } from '../config/config.js';
import { OperatorError } from '../core/errors.js';
import { VENDORS } from './catalog.js';

type Settings = Pick<Config, 'models' | 'providers' | 'agents'>;

/** The models of one agent. */
export interface Choice {
  main: ModelRef;
  judge: ModelRef;
  effort?: Effort;
}

function defaultMain({ providers, agents }: Settings): ModelRef {
  for (const [provider, { main }] of VENDORS) {
    if (providers[provider]?.apiKey) return { provider, id: main };
  }
  const named = Object.values(agents).find(({ model }) => model)?.model;
  if (named) return named;
  const variables = [...VENDORS.keys()].map((name) => providers[name]?.apiKeyEnv ?? `${name.toUpperCase()}_API_KEY`);
  throw new OperatorError(
    `No model provider has a key. Set one of ${variables.join(', ')} in .env or the environment, ` +
      'or name a model of your own provider as models.main in agate.yaml.',
  );
}

/** Fills in the models that the operator did not name. Without an agent, these are the models of one that names none. */
export function chooseModels(config: Settings, agent: Pick<AgentConfig, 'model' | 'judge' | 'effort'> = {}): Choice {
  const main = agent.model ?? config.models.main ?? defaultMain(config);
  const second = VENDORS.get(main.provider)?.second;
  const judge = agent.judge ?? config.models.judge ?? (second ? { provider: main.provider, id: second } : main);
  return { main, judge, effort: agent.effort };
}

/** How an agent's answers are checked. A judge that it names itself takes the place of Jev. */
export const verifyOf = (
  { verify }: Pick<Config, 'verify'>,
  { judge }: Pick<AgentConfig, 'judge'> = {},
): Config['verify'] => (judge && verify.engine === 'jev' ? { ...verify, engine: 'llm' } : verify);

/** The models and the judge that some agents have in common. */
export interface Lineup extends Choice {
  agents: string[];
  verify: Config['verify'];
}

export function lineupsOf(config: Config): Lineup[] {
  const lineups = new Map<string, Lineup>();
  for (const [name, agent] of Object.entries(config.agents)) {
    const own = { ...chooseModels(config, agent), verify: verifyOf(config, agent) };
    const key = JSON.stringify(own);
    lineups.set(key, { ...own, agents: [...(lineups.get(key)?.agents ?? []), name] });
  }
  return [...lineups.values()];
}
