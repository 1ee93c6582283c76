import type { Channel } from '../../libs/channels/channel.js';
import type { Runtime } from '../../libs/sessions/runtime.js';
import type { GatewayLease } from '../../libs/store/outbox.js';
import type { WakeFor } from './fairness.js';

/** This process, for as long as it is the active gateway of one bot. */
export interface ActiveGateway extends Runtime {
  channel: Channel;
  lease: GatewayLease;
  /** Aborts when the lease is lost, or the process stops. */
  signal: AbortSignal;
  /** Throws if the lease has run out, as it may have while this process was paused. */
  assertLive(): void;
  wakeFor: WakeFor;
}
