import { EventEmitter } from 'node:events';
import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  WebSocketShardEvents,
} from '@discordjs/ws';
import { GatewayCloseCodes, type GatewayDispatchEvents, GatewayIntentBits as Intent } from 'discord.js';
import { explainBlocked } from '../../core/network/failures.js';
import { withDeadline } from '../../core/time.js';
import { BAD_TOKEN } from './failure.js';
import type { GatewayInfo } from './payloads.js';
import { routeSocketsThroughProxy } from './socket-proxy.js';

const INTENTS = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages | Intent.MessageContent;
const CLOSE_GRACE_MS = 500;

const FATAL_CLOSES: Partial<Record<number, string>> = {
  [GatewayCloseCodes.AuthenticationFailed]: BAD_TOKEN,
  [GatewayCloseCodes.DisallowedIntents]:
    'The Message Content intent is off. Turn it on in the Developer Portal, under Bot, Privileged Gateway Intents.',
  [GatewayCloseCodes.ShardingRequired]: 'The bot is in 2,500 servers or more, which is too many for one connection.',
};

export interface SocketOptions {
  token: string;
  gateway: GatewayInfo;
  /** The session to resume. With none, the socket identifies, once. */
  session: SessionInfo | null;
  silenceMs: number;
  onEvent(event: GatewayDispatchEvents, data: unknown): void;
  onFailure(error: Error): void;
}

export interface Socket {
  /** Returns the session, if it is worth resuming. */
  close(keepSession: boolean): Promise<SessionInfo | null>;
}

/** A shard leaves a socket open that is still connecting or has gone silent, with no one to catch its errors. */
function terminate(shard: WebSocketShard): void {
  const socket: unknown = Reflect.get(shard, 'connection');
  if (!(socket instanceof EventEmitter && 'terminate' in socket && typeof socket.terminate === 'function')) return;
  socket.on('error', () => {});
  socket.terminate();
}

/**
 * One gateway connection, on a bare shard: discord.js's `Client` would log in again by itself, without limit, and
 * can reorder events while it starts. The shard still follows Discord's routine requests to resume elsewhere.
 */
export function openSocket({ token, gateway, silenceMs, onEvent, onFailure, ...options }: SocketOptions): Socket {
  let { session } = options;
  let established = false;
  let over = false;

  function fail(problem: string): void {
    if (over) return;
    over = true;
    onFailure(new Error(problem));
  }

  routeSocketsThroughProxy();
  const watchdog = setTimeout(fail, silenceMs, `Discord's gateway has been silent for ${silenceMs} ms.`);
  const shard = new WebSocketShard(
    {
      options: {
        ...DefaultWebSocketManagerOptions,
        token,
        intents: INTENTS,
        gatewayInformation: gateway,
        shardCount: 1,
        helloTimeout: null,
        readyTimeout: null,
      },
      // The shard asks before each reconnection and event, so leaving it unanswered is what stops it for good.
      retrieveSessionInfo: () => (over ? new Promise(() => {}) : session),
      updateSessionInfo(_, next) {
        if (over) return;
        session = next;
        if (!next) fail('Discord ended the gateway session.');
      },
      async waitForIdentify() {},
    },
    0,
  );

  shard.on(WebSocketShardEvents.Dispatch, ({ data }) => {
    established = true;
    watchdog.refresh();
    onEvent(data.t, data.d);
  });
  shard.on(WebSocketShardEvents.HeartbeatComplete, () => {
    if (established) watchdog.refresh();
  });
  shard.on(WebSocketShardEvents.Closed, ({ code }) => {
    if (code === CloseCodes.Resuming) return;
    if (FATAL_CLOSES[code]) session = null;
    fail(FATAL_CLOSES[code] ?? `Discord's gateway closed with code ${code}.`);
  });
  shard.on(WebSocketShardEvents.Error, ({ error }) =>
    fail(`Discord's gateway failed: ${explainBlocked(error) ?? error.message}`),
  );
  // It rejects only with an error that the handler above has had.
  shard.connect().catch(() => {});

  return {
    async close(keepSession) {
      over = true;
      clearTimeout(watchdog);
      const code = keepSession ? CloseCodes.Resuming : CloseCodes.Normal;
      await withDeadline({ timeoutMs: CLOSE_GRACE_MS }, () => shard.destroy({ code })).catch(() => {});
      terminate(shard);
      return keepSession && established ? session : null;
    },
  };
}
