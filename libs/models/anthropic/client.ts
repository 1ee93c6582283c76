import { Anthropic } from '@anthropic-ai/sdk';
import type { ProviderConfig } from '../../config/config.js';
import { entraTokens, exportVariables, installed } from '../clouds.js';
import { fetchJson } from '../http.js';
import { buildClient } from '../provider.js';

export interface MessagesClient {
  messages: Pick<Anthropic['messages'], 'create'>;
}

const OWN = { fetch: fetchJson, openTelemetry: false } as const;
const VERTEX = '@anthropic-ai/vertex-sdk google-auth-library';

async function bedrock(provider: ProviderConfig, awsRegion: string): Promise<MessagesClient> {
  const { AnthropicBedrock } = await installed('@anthropic-ai/bedrock-sdk', import('@anthropic-ai/bedrock-sdk'));
  const apiKey = provider.apiKey ?? null;
  return buildClient(provider, (options) => new AnthropicBedrock({ ...options, ...OWN, apiKey, awsRegion }));
}

async function vertex(provider: ProviderConfig, region: string, projectId: string): Promise<MessagesClient> {
  const { AnthropicVertex } = await installed(VERTEX, import('@anthropic-ai/vertex-sdk'));
  const { GoogleAuth } = await installed(VERTEX, import('google-auth-library'));
  const google = new GoogleAuth({
    projectId,
    scopes: 'https://www.googleapis.com/auth/cloud-platform',
    clientOptions: { transporterOptions: { fetchImplementation: fetch } },
  });
  // The SDK would look for credentials once, as it is built, and keep a failure for good.
  const authClient = {
    getRequestHeaders: async (): Promise<Headers> =>
      provider.apiKey ? new Headers({ Authorization: `Bearer ${provider.apiKey}` }) : google.getRequestHeaders(),
  } as NonNullable<ConstructorParameters<typeof AnthropicVertex>[0]>['authClient'];
  return buildClient(
    provider,
    ({ apiKey: _, ...options }) => new AnthropicVertex({ ...options, ...OWN, region, projectId, authClient }),
  );
}

async function foundry(provider: ProviderConfig): Promise<MessagesClient> {
  const { AnthropicFoundry } = await installed('@anthropic-ai/foundry-sdk', import('@anthropic-ai/foundry-sdk'));
  const { apiKey } = provider;
  const azureADTokenProvider = apiKey ? undefined : await entraTokens('https://ai.azure.com/.default');
  return buildClient(provider, (options) => new AnthropicFoundry({ ...options, ...OWN, apiKey, azureADTokenProvider }));
}

export async function messagesClient(provider: ProviderConfig): Promise<MessagesClient> {
  const { cloud } = provider;
  if (cloud) exportVariables(cloud);
  switch (cloud?.kind) {
    case 'bedrock':
      return bedrock(provider, cloud.region);
    case 'vertex':
      return vertex(provider, cloud.region, cloud.project);
    case 'foundry':
      return foundry(provider);
    default:
      return buildClient(provider, (options) => new Anthropic({ ...options, ...OWN }));
  }
}
