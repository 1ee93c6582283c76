import type { ModelRef } from '../../../libs/config/config.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { VENDORS } from '../../../libs/models/catalog.js';
import { probeModel } from '../../../libs/models/probe.js';
import type { Wizard } from './context.js';
import { obtain, rootIn, type Values } from './credentials.js';

const LABELS: Record<string, string> = {
  anthropic: 'Anthropic',
  openai: 'OpenAI',
  zai: 'Z.ai',
  openrouter: 'OpenRouter',
};

const labelOf = (provider: string): string => LABELS[provider] ?? provider;
const keyOf = (provider: string): string => `${provider.toUpperCase()}_API_KEY`;

async function chooseProvider({ flags, dialogue, variables }: Wizard): Promise<string> {
  const names = [...VENDORS.keys()];
  const [only, ...others] = names.filter((name) => variables.get(keyOf(name)));
  const evident = flags.provider ?? (!dialogue.canAsk && others.length === 0 ? only : undefined);
  const choices = names.map((value) => ({ value, label: labelOf(value) }));
  return evident ?? dialogue.choose('Whose models will it use?', choices, `Pass --provider: ${names.join(', ')}.`);
}

export async function setUpProvider(wizard: Wizard): Promise<{ model: ModelRef; values: Values }> {
  const provider = await chooseProvider(wizard);
  const id = wizard.flags.model ?? VENDORS.get(provider)?.main ?? '';
  if (!/^\S+$/.test(id)) throw new OperatorError("--model: Write the model's id, with no spaces.");
  const model = { provider, id };
  const variable = keyOf(provider);
  const beside = rootIn(wizard, `${provider.toUpperCase()}_BASE_URL`);
  const question = `Your ${labelOf(provider)} API key`;
  const key = await obtain(
    { variable, question, beside, check: async (settings) => [await probeModel('Model', model, settings)] },
    wizard,
  );
  return { model, values: { ...beside, [variable]: key } };
}
