import { z } from 'zod';
import type { Json } from '../core/json.js';
import { type Cloud, type CloudPlace, type Config, DIALECTS, type ProviderConfig } from './config.js';
import {
  apiRoot,
  headers,
  literalText,
  named,
  oneOf,
  refuse,
  section,
  text,
  variableName,
  verbatim,
} from './fields.js';
import type { Variables } from './variables.js';

export const BUILT_IN_PROVIDERS: Record<string, ProviderConfig> = {
  anthropic: { api: 'anthropic', baseUrl: 'https://api.anthropic.com', apiKeyEnv: 'ANTHROPIC_API_KEY' },
  openai: { api: 'openai-responses', baseUrl: 'https://api.openai.com/v1', apiKeyEnv: 'OPENAI_API_KEY' },
  zai: { api: 'openai-chat', baseUrl: 'https://api.z.ai/api/paas/v4', apiKeyEnv: 'ZAI_API_KEY' },
  openrouter: { api: 'openai-chat', baseUrl: 'https://openrouter.ai/api/v1', apiKeyEnv: 'OPENROUTER_API_KEY' },
};

/** With other values for these, a reply could not be read, or would answer another question. */
const OWN_FIELDS = ['model', 'messages', 'input', 'system', 'instructions', 'stream', 'tools'];

const json = z.custom<Json>((value) => z.json().safeParse(value).success, 'Write a value that JSON can hold.');
const body = z.record(z.string(), json, { error: 'Expected fields here. Write each as "name: value".' });

const fields = section({
  api: oneOf(['anthropic', 'openai-responses', 'openai-chat'])
    .optional()
    .describe('The API that it speaks. Required without `cloud`.'),
  baseUrl: apiRoot.optional().describe("The API's root. Required without `region`."),
  apiKeyEnv: variableName('LOCAL_KEY').optional().describe('The variable that holds the key, if it needs one.'),
  dialect: oneOf(DIALECTS)
    .optional()
    .describe('Whose Chat Completions it speaks, if its name and address do not tell.'),
  headers: headers.describe("Added to each request. They win over Agate's own."),
  query: named(z.string(), verbatim('its value, or "" for none')).describe("Added to each request's URL."),
  body: body
    .optional()
    .describe("Fields that are merged into each request's JSON, except Jev's. `null` takes a field out."),
  cloud: oneOf(['bedrock', 'vertex', 'foundry', 'azure']).optional().describe('The cloud that serves the models.'),
  region: text("a region's name")
    .toLowerCase()
    .regex(/^[a-z\d-]+$/, "Write a region's name, such as us-east-1 or global.")
    .optional()
    .describe('The region on Bedrock or Vertex.'),
  project: literalText("a Google Cloud project's id").optional().describe('The project on Vertex.'),
});

type Fields = z.output<typeof fields>;

function vertexRoot(region: string): string {
  if (region === 'global') return 'https://aiplatform.googleapis.com/v1';
  const isMultiRegion = region === 'us' || region === 'eu';
  return `https://${isMultiRegion ? `aiplatform.${region}.rep` : `${region}-aiplatform`}.googleapis.com/v1`;
}

/** Which API a provider speaks, and where. A cloud implies some of that. */
function endpointOf(
  { api, baseUrl, cloud: kind, region, project }: Fields,
  context: z.RefinementCtx,
): Pick<ProviderConfig, 'api' | 'baseUrl' | 'cloud'> {
  const required = <T>(key: string, value: T | undefined, what: string): T =>
    value ?? refuse(context, `Missing. Write ${what}.`, [key]);
  const on = (cloud: CloudPlace, usual: ProviderConfig['api'], root: string): ReturnType<typeof endpointOf> =>
    api !== undefined && (api === 'anthropic') !== (usual === 'anthropic')
      ? refuse(context, `Agate speaks ${usual} to ${cloud.kind}. Remove this key.`, ['api'])
      : { api: api ?? usual, baseUrl: root, cloud };

  if (region && kind !== 'bedrock' && kind !== 'vertex') {
    refuse(context, 'A region goes with cloud: bedrock or vertex. Remove it.', ['region']);
  }
  if (project && kind !== 'vertex') refuse(context, 'A project goes with cloud: vertex. Remove it.', ['project']);
  switch (kind) {
    case undefined:
      return {
        api: required('api', api, 'one of: anthropic, openai-responses, openai-chat'),
        baseUrl: required('baseUrl', baseUrl, 'a URL that starts with https:// or http://'),
      };
    case 'bedrock': {
      const cloud = { kind, region: required('region', region, 'a region, such as us-east-1') };
      return on(cloud, 'anthropic', baseUrl ?? `https://bedrock-runtime.${region}.amazonaws.com`);
    }
    case 'vertex': {
      const where = required('region', region, 'a region, such as us-east5 or global');
      const cloud = { kind, region: where, project: required('project', project, "your Google Cloud project's id") };
      return on(cloud, 'anthropic', baseUrl ?? vertexRoot(where));
    }
    case 'foundry':
      return on(
        { kind },
        'anthropic',
        required('baseUrl', baseUrl, 'https://RESOURCE.services.ai.azure.com/anthropic'),
      );
    case 'azure':
      return on({ kind }, 'openai-responses', required('baseUrl', baseUrl, 'https://RESOURCE.openai.azure.com'));
  }
}

export const providerSchema = (variables: Variables): z.ZodType<ProviderConfig> =>
  fields.transform((provider, context) => {
    const { apiKeyEnv, dialect, headers, query, body } = provider;
    const endpoint = endpointOf(provider, context);
    if (dialect && endpoint.api !== 'openai-chat') {
      refuse(context, 'A dialect goes with api: openai-chat. Remove it.', ['dialect']);
    }
    for (const field of OWN_FIELDS.filter((name) => body && name in body)) {
      refuse(context, 'Agate sets this field itself. Remove it.', ['body', field]);
    }
    return context.issues.length > 0
      ? z.NEVER
      : withKey({ ...endpoint, apiKeyEnv, dialect, headers, query, body }, variables);
  });

export const builtInProviders = (
  baseUrls: Record<string, string | undefined>,
  variables: Variables,
): Config['providers'] =>
  Object.fromEntries(
    Object.entries(BUILT_IN_PROVIDERS).map(([name, provider]) => [
      name,
      withKey({ ...provider, baseUrl: baseUrls[name] ?? provider.baseUrl }, variables),
    ]),
  );

/** How the names of each cloud's variables begin, and the one that usually holds its key. */
const CLOUD_VARIABLES: Record<Cloud['kind'], { prefix: string; key?: string }> = {
  bedrock: { prefix: 'AWS_', key: 'AWS_BEARER_TOKEN_BEDROCK' },
  vertex: { prefix: 'GOOGLE_' },
  foundry: { prefix: 'AZURE_', key: 'ANTHROPIC_FOUNDRY_API_KEY' },
  azure: { prefix: 'AZURE_', key: 'AZURE_OPENAI_API_KEY' },
};

function withCredentials(provider: ProviderConfig, cloud: Cloud, variables: Variables): ProviderConfig {
  const { prefix, key } = CLOUD_VARIABLES[cloud.kind];
  const inFile: Record<string, string> = {};
  for (const { name, isInFile } of variables.names().filter(({ name }) => name.startsWith(prefix))) {
    const value = /(SECRET|KEY|TOKEN|PASSWORD)$/.test(name) ? variables.secret(name) : variables.get(name);
    if (isInFile && value) inFile[name] = value;
  }
  const apiKeyEnv = provider.apiKeyEnv ?? (key && variables.get(key) ? key : undefined);
  return { ...provider, apiKeyEnv, cloud: { ...cloud, variables: inFile } };
}

function withKey(given: ProviderConfig, variables: Variables): ProviderConfig {
  const provider = given.cloud ? withCredentials(given, given.cloud, variables) : given;
  const { api, baseUrl, apiKeyEnv, cloud } = provider;
  // Anthropic's SDKs add the version themselves, except on Vertex.
  const root = api === 'anthropic' && cloud?.kind !== 'vertex' ? baseUrl.replace(/\/v1$/, '') : baseUrl;
  return { ...provider, baseUrl: root, apiKey: apiKeyEnv && variables.secret(apiKeyEnv) };
}
