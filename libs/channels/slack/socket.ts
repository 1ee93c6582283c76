import { SocketModeReceiver } from '@slack/bolt';
import type { Log } from '../../core/log.js';
import { proxyFor, usesProxy } from '../../core/network/network.js';
import { withDeadline } from '../../core/time.js';
import type { SlackConfig } from './api.js';
import { oneAttempt, sdkLogger } from './api.js';
import { isBadToken, refusalOf, toSendError } from './failures.js';
import type { Timing } from './timing.js';

const APP_TOKEN_FIX =
  'Set SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write, from Basic Information.';
const LOST = 'The socket to Slack closed, or went silent. If this lasts, check the network and that Socket Mode is on.';
const REFRESH = /"reason":\s*"(?:warning|refresh_requested)"/;
const CONNECTIONS = /"num_connections":\s*(\d+)/;

export type Ack = (response?: object) => Promise<void>;

export interface Envelope {
  type: string;
  body: unknown;
  ack: Ack;
}

function explain(error: unknown): string {
  // The SDK rejects with nothing at all when the socket closes before Slack's greeting.
  if (error === undefined) return LOST;
  const isAppToken = isBadToken(error) || refusalOf(error) === 'missing_scope';
  return isAppToken ? `Slack answered ${refusalOf(error)}. ${APP_TOKEN_FIX}` : toSendError(error).message;
}

/**
 * One life of one socket. Resolves when Slack asks for a new one or the signal aborts, and rejects when it is lost.
 * `on.shared` is called if the app has another socket open, which then gets some of the events.
 *
 * Bolt's `App` is left out because it acknowledges an event before any listener has seen it. The SDK's reconnection
 * is off because it gives up with an unhandled rejection, and tells nobody that events may have been missed.
 */
export async function holdSocket(
  { appToken, apiUrl }: SlackConfig,
  { log, timing, signal }: { log: Log; timing: Timing; signal: AbortSignal },
  on: { shared(): void; open(): void; envelope(envelope: Envelope): void },
): Promise<void> {
  // The SDK's socket ignores the global dispatcher. Given one of its own, it leaves a silent socket for us to end.
  const sockets = usesProxy()
    ? (await import('../../core/network/dispatcher.js')).socketDispatcher(proxyFor)
    : undefined;
  const { client } = new SocketModeReceiver({
    appToken,
    dispatcher: sockets?.dispatcher,
    logger: sdkLogger(log),
    autoReconnectEnabled: false,
    clientPingTimeout: timing.staleMs,
    installerOptions: { clientOptions: { ...oneAttempt(apiUrl, timing.callMs, log), fetch } },
  });
  let refreshing = false;
  client.on('ws_message', (frame: unknown) => {
    if (typeof frame !== 'string') return;
    refreshing ||= frame.includes('"disconnect"') && REFRESH.test(frame);
    if (frame.includes('"hello"') && Number(CONNECTIONS.exec(frame)?.[1]) > 1) on.shared();
  });
  client.on('slack_event', on.envelope);
  const closed = new Promise((resolve) => client.once('disconnected', resolve));
  const close = (): Promise<void> => client.disconnect();
  signal.addEventListener('abort', close);
  try {
    await withDeadline({ timeoutMs: timing.callMs, signal }, () => client.start());
    on.open();
    await closed;
  } catch (error) {
    if (!signal.aborted) throw new Error(`No socket to Slack could be opened. ${explain(error)}`);
  } finally {
    signal.removeEventListener('abort', close);
    await close();
    await sockets?.destroy();
  }
  if (!refreshing && !signal.aborted) throw new Error(LOST);
}
