import {
  DefaultRestOptions,
  REST,
  type RESTOptions,
  type RequestData,
  RequestMethod,
  type RouteLike,
  Routes,
} from 'discord.js';
import type { ZodType } from 'zod';
import type { MessengerSettings } from '../../config/config.js';
import { withDeadline } from '../../core/time.js';
import { classify } from './failure.js';
import { identified } from './payloads.js';

export type DiscordConfig = MessengerSettings<'token'>;

/** Discord's REST API, which needs no gateway socket. A call is one attempt, and rejects only with a `SendError`. */
export interface Api {
  get<T>(route: RouteLike, reply: ZodType<T>, data?: RequestData): Promise<T>;
  post<T>(route: RouteLike, reply: ZodType<T>, data?: RequestData & { repeatable?: boolean }): Promise<T>;
  put(route: RouteLike, data: RequestData): Promise<void>;
  patch(route: RouteLike, data: RequestData): Promise<void>;
  delete(route: RouteLike): Promise<void>;
  botId(signal?: AbortSignal): Promise<string>;
}

/** Requests go through whichever undici was loaded first, and its version 7 cannot send a `FormData` that is not its own. */
const makeRequest: RESTOptions['makeRequest'] = async (url, init) => {
  if (!(init.body instanceof FormData)) return DefaultRestOptions.makeRequest(url, init);
  const form = new Response(init.body);
  const headers = { ...init.headers, 'Content-Type': form.headers.get('content-type') ?? '' };
  return DefaultRestOptions.makeRequest(url, { ...init, headers, body: Buffer.from(await form.arrayBuffer()) });
};

export function createApi({ token, apiUrl }: DiscordConfig, timeoutMs: number): Api {
  const rest = new REST({
    api: apiUrl,
    timeout: timeoutMs,
    retries: 0,
    makeRequest,
    rejectOnRateLimit: () => true,
    globalRequestsPerSecond: Number.POSITIVE_INFINITY,
  });
  let botId: string | undefined;

  async function call<T>(
    method: RequestMethod,
    fullRoute: RouteLike,
    parse: (reply: unknown) => T,
    { repeatable = method === RequestMethod.Get, ...data }: RequestData & { repeatable?: boolean } = {},
  ): Promise<T> {
    try {
      // The library's own timeout covers neither its queue nor the body of the response.
      const reply = await withDeadline({ timeoutMs, signal: data.signal }, (signal) =>
        // It also forgets its token after a 401.
        rest.setToken(token).request({ ...data, method, fullRoute, signal }),
      );
      return parse(reply);
    } catch (error) {
      throw classify(error, repeatable);
    }
  }

  const discard = (): void => {};
  return {
    get: (route, reply, data) => call(RequestMethod.Get, route, reply.parse, data),
    post: (route, reply, data) => call(RequestMethod.Post, route, reply.parse, data),
    put: (route, data) => call(RequestMethod.Put, route, discard, data),
    patch: (route, data) => call(RequestMethod.Patch, route, discard, data),
    delete: (route) => call(RequestMethod.Delete, route, discard),
    async botId(signal) {
      botId ??= (await call(RequestMethod.Get, Routes.user(), identified.parse, { signal })).id;
      return botId;
    },
  };
}
