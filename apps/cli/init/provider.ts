import { OperatorError } from '../../../libs/core/errors.js';
import { VENDORS } from '../../../libs/models/catalog.js';
import { probeModel } from '../../../libs/models/probe.js';
import { type ChosenModel, OWN, type Wizard } from './context.js';
import { obtain, rootIn } from './credentials.js';
import { setUpOwnServer } from './own-server.js';

const LABELS: Record<string, string> = {
  anthropic: 'Anthropic',
  openai: 'OpenAI',
  zai: 'Z.ai',
  openrouter: 'OpenRouter',
  [OWN]: 'Another server that speaks Chat Completions, such as Gemini, Ollama or a gateway',
};

const labelOf = (provider: string): string => LABELS[provider] ?? provider;
const keyOf = (provider: string): string => `${provider.toUpperCase()}_API_KEY`;

async function chooseProvider({ flags, dialogue, variables }: Wizard): Promise<string> {
  const names = [...VENDORS.keys(), OWN];
  const [only, ...others] = names.filter((name) => variables.get(keyOf(name)));
  const evident =
    flags.provider ?? (flags.baseUrl && OWN) ?? (!dialogue.canAsk && others.length === 0 ? only : undefined);
  const choices = names.map((value) => ({ value, label: labelOf(value) }));
  return evident ?? dialogue.choose('Whose models will it use?', choices, `Pass --provider: ${names.join(', ')}.`);
}

export async function setUpProvider(wizard: Wizard): Promise<ChosenModel> {
  const provider = await chooseProvider(wizard);
  if (provider === OWN) return setUpOwnServer(wizard);
  if (wizard.flags.baseUrl) throw new OperatorError(`--base-url goes with --provider ${OWN}. Remove one of them.`);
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
