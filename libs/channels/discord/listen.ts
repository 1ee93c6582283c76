import { EventEmitter, once } from 'node:events';
import type { SessionInfo } from '@discordjs/ws';
import { GatewayDispatchEvents as Event, Routes } from 'discord.js';
import { pause, withDeadline } from '../../core/time.js';
import type { Connect } from '../connection.js';
import { createArrivals, type Reporting } from './arrivals.js';
import { catchUp, cursorsFor } from './catch-up.js';
import { registerCommands } from './commands.js';
import { questionIn } from './echo.js';
import { checkIdentifyAllowance, createIdentifyPacer } from './identify.js';
import { type Arrival, createIntake } from './intake.js';
import { handleInteraction } from './interactions.js';
import * as payloads from './payloads.js';
import { openSocket } from './socket.js';
import type { Timing } from './timing.js';

export interface Listening extends Reporting {
  token: string;
  timing: Timing;
}

/**
 * Each life of the connection resumes the last session if it can, and Discord then replays what was missed.
 * Otherwise it starts a new one and reads history. Live messages wait in the intake until either is done.
 */
export function createConnect(listening: Listening): Connect {
  const { token, api, directory, listener, log, timing } = listening;
  const arrivals = createArrivals(listening);
  const intake = createIntake();
  const bookIdentify = createIdentifyPacer(timing);
  const events = new EventEmitter();
  let session: SessionInfo | null = null;
  let caughtUp = false;
  let guildIds: string[] = [];
  let registering = false;

  async function storeMissed(message: payloads.Message): Promise<void> {
    const botId = await api.botId();
    const question = questionIn(message, botId);
    const missed = question ? arrivals.ofMessage(question) : arrivals.ofPost(message, botId);
    if (!missed) return;
    // What came live is the better copy: an echo may be cut short.
    await (intake.find(message.id) ?? missed).report();
    intake.forget(message.id);
  }

  function admit(arrival: Arrival): void {
    if (intake.add(arrival)) return;
    caughtUp = false;
    events.emit('overflow');
  }

  function onEvent(event: Event, data: unknown, botId: string, running: AbortSignal): void {
    directory.observe(event, data);
    for (const arrival of arrivals.ofEvent(event, data, botId)) admit(arrival);
    if (event === Event.Ready) {
      const { application, guilds } = payloads.ready.parse(data);
      guildIds = guilds.map(({ id }) => id);
      if (!registering) void registerCommands(api, application.id, { log, backoff: timing.backoff, signal: running });
      registering = true;
    } else if (event === Event.InteractionCreate) {
      handleInteraction(payloads.interaction.parse(data), {
        api,
        directory,
        listener,
        log,
        deferAfterMs: timing.deferAfterMs,
        onQuestion: (question, channelId) => admit(arrivals.ofQuestion(question, channelId)),
      }).catch((err: unknown) => log.error({ err }, 'An interaction could not be answered'));
    }
    events.emit(event === Event.Ready || event === Event.Resumed ? 'started' : event);
  }

  /** Guilds bring the bot's role, the names of channels and the active threads. */
  async function guildsArrived(life: AbortSignal): Promise<void> {
    // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and it then never aborts.
    await withDeadline({ timeoutMs: timing.guildWaitMs, signal: life }, async (signal) => {
      while (!guildIds.every(directory.hasGuild)) await once(events, Event.GuildCreate, { signal });
    }).catch(() => {});
  }

  async function serve(up: () => void, signal: AbortSignal, onFailure: (error: unknown) => void): Promise<void> {
    const outlet = { onFailure, signal };
    await once(events, 'started', { signal });
    if (!caughtUp) {
      await guildsArrived(signal);
      const cursors = cursorsFor(await listener.gap(), intake.waiting(), directory);
      const onPass = (behind: ReadonlySet<string>): void => void intake.release(outlet, behind);
      await catchUp(cursors, { api, directory, log, backoff: timing.backoff, signal, store: storeMissed, onPass });
      signal.throwIfAborted();
      caughtUp = true;
    }
    // Health vouches for all that came before, so what waited is stored first.
    await intake.release(outlet, new Set());
    if (!signal.aborted) up();
  }

  return async (up, running) => {
    const [gateway, botId] = await Promise.all([
      api.get(Routes.gatewayBot(), payloads.gatewayInfo, { signal: running }),
      api.botId(running),
    ]);
    if (!session) {
      checkIdentifyAllowance(gateway);
      await pause(bookIdentify(Date.now()), running);
      caughtUp = false;
      directory.clear();
    }
    if (running.aborted) return;

    const life = new AbortController();
    const end = (reason: unknown): void => life.abort(reason);
    const overflow = (): void => end(new Error('Too many messages are waiting to be stored. Check the database.'));
    running.addEventListener('abort', end, { signal: life.signal });
    events.on('overflow', overflow);
    const socket = openSocket({
      token,
      gateway,
      session,
      silenceMs: timing.silenceMs,
      onFailure: end,
      onEvent(event, data) {
        try {
          onEvent(event, data, botId, running);
        } catch (err) {
          log.error({ err, event }, 'An event from Discord was not understood');
        }
      },
    });
    serve(up, life.signal, end).catch(end);
    await once(life.signal, 'abort');
    events.off('overflow', overflow);
    session = await socket.close(!running.aborted);
    if (!running.aborted) throw life.signal.reason;
  };
}
