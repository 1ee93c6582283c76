import type { Config, Effort, ModelRef } from '../config/config.js';
import { messageOf } from '../core/errors.js';
import { type Finding, failed, ok, warning } from '../core/finding.js';
import { TimeoutError, withDeadline } from '../core/time.js';
import { nameOf, type Traits } from './catalog.js';
import { ModelError, type ModelErrorKind, type ModelRequest, type ToolSpec } from './model.js';
import { openModel } from './open.js';
import { describeRefusal, type RefusedTool } from './refused-tools.js';
import { isGuess, TRAITS, type TraitSource, traitsOf } from './traits.js';

type Settings = Pick<Config, 'providers' | 'modelInfo'>;

export const PROBE_TIMEOUT_MS = 60_000;

/** Listing a provider's models would cost nothing, but proves neither credit nor the right to call this one. */
export const GREETING: ModelRequest = {
  system: 'This is a test of the connection.',
  messages: [{ role: 'user', content: [{ type: 'text', text: 'Reply with the word OK.' }] }],
  tools: [],
  maxOutputTokens: 1024,
};

/** A turn offers tools, and some models and servers refuse every request that does. */
const SAMPLE_TOOL: ToolSpec = {
  name: 'look_up',
  description: 'Looks a word up. It is not needed here.',
  schema: { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] },
};
const NAMES_TOOLS = /tool|function/i;
const NEEDS_TOOLS = 'A turn offers tools. Choose a model that can call them, and turn that on in its server.';

const WAIT = 'Try again in a minute.';
const ADDRESS = "Check the network and the provider's base URL.";

/** The cause of a failed call, and its fix. `keyVariable` names where the key comes from. */
export function explainCall(error: unknown, keyVariable = "the provider's apiKeyEnv"): string {
  if (error instanceof TimeoutError) return `${error.message}. ${ADDRESS}`;
  if (!(error instanceof ModelError)) return messageOf(error);
  const fixes: Record<ModelErrorKind, string> = {
    auth: `Set ${keyVariable} to a key that may use this model.`,
    billing: 'Add credit to the account, or raise its spending limit.',
    rate_limit: WAIT,
    overloaded: WAIT,
    unreachable: ADDRESS,
    bad_reply: ADDRESS,
    context_overflow: 'Use a model with a larger context.',
    invalid_request: NAMES_TOOLS.test(error.message.replace(/^\S+/, ''))
      ? NEEDS_TOOLS
      : "Check the model's name, and the provider's base URL.",
  };
  return `${error.message.replace(/\.$/, '')}. ${fixes[error.kind]}`;
}

const SOURCE_WORDS: Record<TraitSource, string> = {
  modelInfo: 'from modelInfo',
  listing: "from the provider's listing",
  catalog: "from Agate's catalog",
  table: 'from the price table',
  family: 'guessed from its family',
  default: 'guessed',
};

const inWords = (traits: Traits): Record<keyof Traits, string> => ({
  contextTokens: `${traits.contextTokens.toLocaleString('en-US')} tokens of context`,
  maxOutputTokens: `${traits.maxOutputTokens.toLocaleString('en-US')} tokens of output`,
  images: traits.images ? 'images' : 'no images',
  replySchema: traits.replySchema ? 'a reply schema' : 'no reply schema',
});

/** Adds what Agate assumes of a model to a finding that it works. A guess makes that a warning. */
export async function withTraits(finding: Finding, ref: ModelRef, config: Settings): Promise<Finding> {
  if (finding.status !== 'ok') return finding;
  const { traits, sources } = await traitsOf(ref, config);
  const words = inWords(traits);
  const groups = [...new Set(Object.values(sources))].map((source) => {
    const theirs = TRAITS.filter((trait) => sources[trait] === source).map((trait) => words[trait]);
    return `${theirs.join(', ')} (${SOURCE_WORDS[source]})`;
  });
  const message = `${finding.message}. Agate assumes ${groups.join('; ')}`;
  const guesses = TRAITS.filter((trait) => isGuess(sources[trait])).map((trait) => `${trait}: ${traits[trait]}`);
  if (guesses.length === 0) return ok(finding.subject, message);
  const fix = `modelInfo: { ${JSON.stringify(nameOf(ref))}: { ${guesses.join(', ')} } }`;
  return warning(finding.subject, `${message}. Confirm or correct the guesses in agate.yaml: ${fix}`);
}

export interface Probing {
  effort?: Effort;
  tools?: readonly ToolSpec[];
}

/** Makes one small call as a turn would, and gives the tools that the provider did not take as they are. */
async function greet(
  ref: ModelRef,
  config: Settings,
  { effort, tools = [SAMPLE_TOOL] }: Probing,
): Promise<RefusedTool[]> {
  const refused: RefusedTool[] = [];
  const model = await openModel(ref, config, { attempts: 2, effort, onRefusedTool: (each) => refused.push(each) });
  await withDeadline({ timeoutMs: PROBE_TIMEOUT_MS }, (signal) => model.complete({ ...GREETING, tools }, signal));
  return refused;
}

/** Says whether the model answers, and what Agate assumes of it. */
export async function probeModel(
  subject: string,
  ref: ModelRef,
  config: Settings,
  probing: Probing = {},
): Promise<Finding> {
  try {
    const [refused] = await greet(ref, config, probing);
    if (refused) return failed(subject, `${nameOf(ref)}: ${refused.reason.replace(/\.$/, '')}. ${NEEDS_TOOLS}`);
    return await withTraits(ok(subject, `${nameOf(ref)} answers`), ref, config);
  } catch (error) {
    return failed(subject, explainCall(error, config.providers[ref.provider]?.apiKeyEnv));
  }
}

/** Says which of these tools the model's provider refuses. */
export async function probeTools(
  subject: string,
  ref: ModelRef,
  config: Settings,
  probing: Probing & { tools: readonly ToolSpec[] },
): Promise<Finding[]> {
  try {
    const refused = await greet(ref, config, probing);
    if (refused.length === 0) return [ok(subject, `${nameOf(ref)} takes all ${probing.tools.length}`)];
    return refused.map((each) => warning(subject, `${describeRefusal(nameOf(ref), each)} It said: ${each.reason}`));
  } catch (error) {
    // Any other failure is the model's own, which `probeModel` reports.
    if (!(error instanceof ModelError && ['invalid_request', 'context_overflow'].includes(error.kind))) return [];
    const cause = messageOf(error).replace(/\.$/, '');
    return [failed(subject, `${cause}. If the model answers without these tools, allow its agents fewer of them.`)];
  }
}
