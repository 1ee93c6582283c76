import type { ProviderConfig } from '../../../libs/config/config.js';
import { apiRoot } from '../../../libs/config/fields.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { isFailure } from '../../../libs/core/finding.js';
import { probeModel } from '../../../libs/models/probe.js';
import { type ChosenModel, OWN, type Wizard } from './context.js';
import { type Credential, obtain } from './credentials.js';

const KEY = 'OWN_API_KEY';

async function answerTo(question: string, flag: string, given: string | undefined, wizard: Wizard): Promise<string> {
  const answer = (given ?? (await wizard.dialogue.optional(question))).trim();
  if (!/^\S+$/.test(answer)) throw new OperatorError(`${question} is needed, with no spaces. Pass ${flag}.`);
  return answer;
}

export async function setUpOwnServer(wizard: Wizard): Promise<ChosenModel> {
  const { flags, dialogue, variables } = wizard;
  const typed = await answerTo("The root of the server's API", '--base-url', flags.baseUrl, wizard);
  const { data: baseUrl, error } = apiRoot.safeParse(typed);
  if (error) throw new OperatorError(`--base-url: ${error.issues[0]?.message}`);
  const model = { provider: OWN, id: await answerTo("The model's id", '--model', flags.model, wizard) };
  const probe = (server: ProviderConfig): ReturnType<typeof probeModel> =>
    probeModel('Model', model, { modelInfo: {}, providers: { [OWN]: server } });

  const server: ProviderConfig = { api: 'openai-chat', baseUrl };
  if (variables.get(KEY) || (await dialogue.confirm('Does it need a key?', true))) {
    const keyed = { ...server, apiKeyEnv: KEY };
    const check: Credential['check'] = async (_, apiKey) => [await probe({ ...keyed, apiKey })];
    const key = await obtain({ variable: KEY, question: 'Its key', beside: {}, check }, wizard);
    return { model, server: keyed, values: { [KEY]: key } };
  }
  const finding = flags.offline ? undefined : await probe(server);
  if (finding) dialogue.report(finding);
  if (finding && isFailure(finding)) {
    throw new OperatorError(`The server failed its check. If it needs a key, set ${KEY}. No file was written.`);
  }
  return { model, server, values: {} };
}
