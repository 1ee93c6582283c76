import { onTestFinished } from 'vitest';
import { textPart, toolCallsOf } from '../../libs/core/messages.js';
import { openModel } from '../../libs/models/open.js';
import { inTurn, startModel } from '../fakes/model/server.js';

export const APIS = ['anthropic', 'openai-responses', 'openai-chat'];
export const KEY = 'sk-test-0123456789';
export const QUICK = { baseDelayMs: 1 };
export const NEVER = new AbortController().signal;
export const IMAGE = { type: 'image', mediaType: 'image/png', base64: 'AAAA' };
export const LOOK = {
  name: 'look',
  description: 'Looks something up.',
  schema: { type: 'object', properties: { q: { type: 'string' } } },
};

const USUAL = {
  anthropic: 'anthropic/claude-opus-5-5',
  'openai-responses': 'openai/gpt-6-sol',
  'openai-chat': 'openai/gpt-5.5',
};

export const user = (text) => ({ role: 'user', content: [textPart(text)] });
export const result = (callId, ...content) => ({ role: 'tool', callId, content, isError: false });

/** The history after a reply whose every call was answered. */
export const after = (messages, { content }) => [
  ...messages,
  { role: 'assistant', content },
  ...toolCallsOf(content).map(({ id }) => result(id, textPart('found'))),
];

export function refOf(name) {
  const [provider, ...id] = name.split('/');
  return { provider, id: id.join('/') };
}

/** Opens a model whose provider is at `url`. */
export async function open(api, url, { name = USUAL[api], info = {}, provider = { apiKey: KEY }, retry = {} } = {}) {
  const ref = refOf(name);
  const baseUrl = api === 'anthropic' ? url : `${url}/v1`;
  const config = { providers: { [ref.provider]: { api, baseUrl, ...provider } }, modelInfo: { [name]: info } };
  const model = await openModel(ref, config, { ...QUICK, ...retry });
  const ask = (request = {}, signal = NEVER) =>
    model.complete({ system: 'Be brief.', messages: [user('Hello')], tools: [LOOK], ...request }, signal);
  return {
    ask,
    failure: (...args) =>
      ask(...args).then(
        () => undefined,
        (error) => error,
      ),
  };
}

/** A model whose provider is the stand-in, which gives these answers in turn. */
export async function standIn(api, answers, options = {}) {
  const far = await startModel({ respond: inTurn(...answers), dialect: options.dialect });
  onTestFinished(far.close);
  return { ...(await open(api, far.url, options)), far, requests: far.requests };
}

/** The same for one server's dialect of Chat Completions. Unless a name is given, the provider is named after it. */
export const dialectStandIn = (dialect, answers, options = {}) =>
  standIn('openai-chat', answers, { name: `${dialect}/large`, ...options, dialect });
