import type { Config, ModelRef } from '../config/config.js';
import { OperatorError } from '../core/errors.js';
import { VENDORS } from './catalog.js';

function defaultMain(providers: Config['providers']): ModelRef {
  for (const [provider, { main }] of VENDORS) {
    if (providers[provider]?.apiKey) return { provider, id: main };
  }
  const variables = [...VENDORS.keys()].map((name) => providers[name]?.apiKeyEnv ?? `${name.toUpperCase()}_API_KEY`);
  throw new OperatorError(
    `No model provider has a key. Set one of ${variables.join(', ')} in .env or the environment, ` +
      'or name a model of your own provider as models.main in agate.yaml.',
  );
}

/** Fills in the models that the operator did not name. */
export function chooseModels(config: Pick<Config, 'models' | 'providers'>): { main: ModelRef; judge: ModelRef } {
  const main = config.models.main ?? defaultMain(config.providers);
  const second = VENDORS.get(main.provider)?.second;
  return { main, judge: config.models.judge ?? (second ? { provider: main.provider, id: second } : main) };
}
