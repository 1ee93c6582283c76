import { AbortController, type AbortSignal as ApiSignal } from 'abort-controller';
import { Api } from 'grammy';
import type { MessengerSettings } from '../../config/config.js';
import { httpAgentFor } from '../../core/network/network.js';
import { redactor } from '../../core/secrets.js';
import { withDeadline } from '../../core/time.js';
import type { Attempt } from '../channel.js';
import { whileLive } from '../while-live.js';

export type TelegramConfig = MessengerSettings<'token'>;

export interface Client {
  /** The bot's id, which is also the public half of its token. */
  account: string;
  /** Makes one request, and hangs up at the deadline. */
  call<T>(request: (api: Api, signal: ApiSignal) => Promise<T>, limits?: Limits): Promise<T>;
  /** Holds the token, so it is as secret as that. */
  fileUrl(path: string): string;
}

interface Limits extends Pick<Attempt, 'assertLive'> {
  timeoutMs?: number;
  signal?: AbortSignal;
}

export function createClient({ token, apiUrl }: TelegramConfig, callTimeoutMs: number): Client {
  const apiRoot = apiUrl.replace(/\/+$/, '');
  const agent = httpAgentFor(apiRoot);
  const api = new Api(token, { apiRoot, baseFetchConfig: agent && { agent } });
  const redact = redactor([token]);
  // A proxy's refusal may quote the URL, which holds the token.
  api.config.use(async (send, ...request) => {
    const reply = await send(...request);
    return reply.ok ? reply : { ...reply, description: redact(String(reply.description)) };
  });
  return {
    account: /^\d+(?=:)/.exec(token)?.[0] ?? '',
    call(request, { timeoutMs = callTimeoutMs, signal, assertLive } = {}) {
      const make = (until?: AbortSignal): ReturnType<typeof request> =>
        withDeadline({ timeoutMs, signal: until }, (deadline) => request(api, toApiSignal(deadline)));
      return assertLive ? whileLive(assertLive, make, signal) : make(signal);
    },
    fileUrl: (path) => `${apiRoot}/file/bot${token}/${path}`,
  };
}

/** grammY is typed for the signals of its own polyfill. */
function toApiSignal(signal: AbortSignal): ApiSignal {
  const controller = new AbortController();
  signal.addEventListener('abort', () => controller.abort());
  return controller.signal;
}
