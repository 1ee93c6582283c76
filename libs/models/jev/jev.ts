import type { Config, VerifyConfig } from '../../config/config.js';
import { redactor } from '../../core/secrets.js';
import type { ModelRole } from '../../store/records.js';
import { nameOf } from '../catalog.js';
import type { Meter } from '../meter.js';
import { type Pricer, pricerOf } from '../prices.js';
import { DEFAULT_RETRY, QUICK_RETRY, withRetries } from '../retry.js';
import { tokensOfText } from '../tokens.js';
import type { JevReply, JevRequest, JevRoute } from './request.js';

/** A decision-only model: it answers closed questions about a state, and writes no text. */
export interface Jev {
  readonly name: string;
  readonly price?: Pricer;
  /** One call, never repeated. Rejects with a `ModelError`, or with the signal's reason. */
  ask(request: JevRequest, signal: AbortSignal): Promise<JevReply>;
}

export const JEV_KEYS: Record<VerifyConfig['provider'], string> = {
  auto: 'TYPESAFE_API_KEY or OPENROUTER_API_KEY',
  typesafe: 'TYPESAFE_API_KEY',
  openrouter: 'OPENROUTER_API_KEY',
};

/** What is reserved for a reply, which is a few numbers. */
const REPLY_TOKENS = 200;

/** The first of the wanted providers that has a key. */
export function jevRoute(
  wanted: VerifyConfig['provider'],
  { typesafe, providers: { openrouter } }: Pick<Config, 'typesafe' | 'providers'>,
): JevRoute | undefined {
  if (wanted !== 'openrouter' && typesafe.apiKey) {
    return { provider: 'typesafe', id: 'jev-1.13.0', baseUrl: typesafe.baseUrl, apiKey: typesafe.apiKey };
  }
  if (wanted !== 'typesafe' && openrouter?.apiKey) {
    const { baseUrl, apiKey, headers, query } = openrouter;
    return { provider: 'openrouter', id: 'typesafe/jev-1.13', baseUrl, apiKey, headers, query };
  }
  return undefined;
}

/** Loads the SDK, and makes no network call. */
export async function openJev(route: JevRoute, { modelInfo }: Pick<Config, 'modelInfo'>): Promise<Jev> {
  const name = nameOf(route);
  const send = (await import('./wire.js')).systemOne(route);
  const price = await pricerOf(route, modelInfo[name]?.price);
  const once = { ...DEFAULT_RETRY, ...QUICK_RETRY, attempts: 1, name, redact: redactor([route.apiKey]) };
  return {
    name,
    price,
    async ask(request, signal) {
      const reply = await withRetries(once, signal, (attemptSignal) => send(request, attemptSignal));
      if (price) reply.usage.usd ??= price(reply.usage);
      return reply;
    },
  };
}

export const meteredJev = (jev: Jev, role: ModelRole, meter: Meter): Jev => ({
  ...jev,
  ask(request, signal) {
    const inputTokens = tokensOfText(JSON.stringify(request));
    const call = { role, model: jev.name, price: jev.price, inputTokens, maxOutputTokens: REPLY_TOKENS };
    return meter(call, signal, () => jev.ask(request, signal));
  },
});
