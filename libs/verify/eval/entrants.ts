import type { Config, ModelRef } from '../../config/config.js';
import { requireVariables } from '../../config/load.js';
import { namesJev, refOf } from '../../config/models-schema.js';
import { OperatorError } from '../../core/errors.js';
import { redactor } from '../../core/secrets.js';
import { nameOf } from '../../models/catalog.js';
import { chooseModels, verifyOf } from '../../models/choose.js';
import { JEV_KEYS, jevRoute, openJev } from '../../models/jev/jev.js';
import type { JevRoute } from '../../models/jev/request.js';
import { openModel } from '../../models/open.js';
import { jevFirst } from '../jev-first.js';
import { jevJudge } from '../jev-judge.js';
import type { Judge } from '../judge.js';
import { llmJudge } from '../llm-judge.js';
import { stopIfRefused } from './evaluate.js';

/** A judge under measurement. Its engine says how its stored replies are read. */
export interface Entrant extends Judge {
  engine: Config['verify']['engine'];
}

const misnamed = (name: string): OperatorError =>
  new OperatorError(
    `"${name}" names no judge. Write jev, jev-first, or provider/model, such as anthropic/claude-sonnet-5.`,
  );

function routeOf(name: string, config: Config): JevRoute {
  const { provider, id } = name.includes('/') ? refOf(name) : { provider: config.verify.provider, id: undefined };
  if (provider !== 'auto' && provider !== 'typesafe' && provider !== 'openrouter') throw misnamed(name);
  const route = jevRoute(provider, config);
  if (!route) throw new OperatorError(`Jev needs a key. Set ${JEV_KEYS[provider]} in .env or the environment.`);
  return id === undefined || id === 'jev' ? route : { ...route, id };
}

async function openJevJudge(name: string, config: Config, { uncut = false } = {}): Promise<Judge> {
  const { tolerance } = config.verify;
  return jevJudge(await openJev(routeOf(name, config), config), redactor(config.secrets), { tolerance, uncut });
}

/** The LLM judge of the default agent. One that the file names needs no main model. */
function configuredLlm(config: Config): ModelRef {
  const agent = config.agents.default;
  return agent?.judge ?? config.models.judge ?? chooseModels(config, agent).judge;
}

async function openEntrant(name: string, config: Config): Promise<Entrant> {
  if (name.toLowerCase() === 'jev-first') {
    const jev = await openJevJudge('jev', config, { uncut: true });
    const llm = llmJudge(await openModel(configuredLlm(config), config));
    const { timeoutMs } = config.verify;
    return { ...jevFirst({ jev, llm, timeoutMs, onGoingOn: (_, error) => stopIfRefused(error) }), engine: 'jev-first' };
  }
  if (name.toLowerCase() !== 'jev' && !/^[^/\s]+\/\S+$/.test(name)) throw misnamed(name);
  if (!namesJev(name)) return { ...llmJudge(await openModel(refOf(name), config)), engine: 'llm' };
  return { ...(await openJevJudge(name, config)), engine: 'jev' };
}

/** The judge that a worker would use for the default agent. */
function configured(config: Config): string {
  const { engine, provider } = verifyOf(config, config.agents.default);
  return engine !== 'llm' && jevRoute(provider, config) ? engine : nameOf(configuredLlm(config));
}

/** The named judges, or else the configured one. */
export async function openEntrants(names: readonly string[], config: Config): Promise<Entrant[]> {
  requireVariables(config, 'providers');
  const wanted = names.length > 0 ? names : [configured(config)];
  const entrants = await Promise.all(wanted.map((name) => openEntrant(name.trim(), config)));
  const twice = entrants.find(({ name }, at) => entrants.findIndex((other) => other.name === name) < at);
  if (twice) throw new OperatorError(`${twice.name} is named twice. Name each judge once.`);
  return entrants;
}
