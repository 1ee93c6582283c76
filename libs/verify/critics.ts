import type { Config } from '../config/config.js';
import type { Log } from '../core/log.js';
import { redactor } from '../core/secrets.js';
import type { Lineup } from '../models/choose.js';
import { JEV_KEYS, jevRoute, meteredJev, openJev } from '../models/jev/jev.js';
import { type Meter, metered } from '../models/meter.js';
import type { Model } from '../models/model.js';
import { openModel } from '../models/open.js';
import { QUICK_RETRY } from '../models/retry.js';
import { jevJudge } from './jev-judge.js';
import { jevReflector } from './jev-reflect.js';
import type { Judge } from './judge.js';
import { llmJudge } from './llm-judge.js';
import { llmReflector, type Reflector } from './reflect.js';

/** Who looks at an agent's work. Each call of theirs passes the turn's meter. */
export interface Critics {
  /** Of `judge`, for whom a share of the budget is kept. */
  price: Model['price'];
  /** The judge who has the last word. */
  judge(meter: Meter, log?: Log): Judge;
  /** With `jev-first`, Jev, which is asked before `judge`. */
  firstJudge?(meter: Meter): Judge;
  reflector(meter: Meter, log?: Log): Reflector;
}

export const llmCritics = (model: Model): Critics => ({
  price: model.price,
  judge: (meter, log) => llmJudge(metered(model, 'judge', meter), log),
  reflector: (meter, log) => llmReflector(metered(model, 'reflection', meter), log),
});

const beforeJudge =
  (meter: Meter): Meter =>
  (call, signal, run) =>
    meter({ ...call, precedesJudge: true }, signal, run);

/** The critics that `verify.engine` asks for. The LLM judge's model is opened only if they need it. */
export async function openCritics({ judge, verify }: Lineup, config: Config, log: Log): Promise<Critics> {
  const { engine, provider, tolerance } = verify;
  const openLlm = (): Promise<Model> => openModel(judge, config, QUICK_RETRY);
  if (engine === 'llm') return llmCritics(await openLlm());
  const route = jevRoute(provider, config);
  if (!route) {
    const model = await openLlm();
    log.warn(`Jev has no key, so the LLM judge ${model.name} stays. To use Jev, set ${JEV_KEYS[provider]}.`);
    return llmCritics(model);
  }

  const jev = await openJev(route, config);
  const redact = redactor(config.secrets);
  if (engine === 'jev') {
    return {
      price: jev.price,
      judge: (meter) => jevJudge(meteredJev(jev, 'judge', meter), redact, { tolerance }),
      reflector: (meter) => jevReflector(meteredJev(jev, 'reflection', meter), redact, tolerance),
    };
  }
  return {
    ...llmCritics(await openLlm()),
    firstJudge: (meter) => jevJudge(meteredJev(jev, 'judge', beforeJudge(meter)), redact, { tolerance, uncut: true }),
  };
}
