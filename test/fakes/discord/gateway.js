// The gateway: JSON, no compression, one shard. A cut session collects events for a RESUME, and a new IDENTIFY gets
// nothing from the past.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocketServer } from 'ws';
import { BOT, GUILD_ID } from './guild.js';

export const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalid: 9, hello: 10, ack: 11 };
export const INTENT = { guilds: 1, guildMessages: 1 << 9, directMessages: 1 << 12, messageContent: 1 << 15 };

/** How long a session whose connection has closed can be resumed. */
const RESUMABLE_MS = 120_000;

const send = (connection, frame) => connection?.send(JSON.stringify(frame));

export async function startGateway({ guild, portal, heartbeatMs, notify }) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const url = `ws://127.0.0.1:${server.address().port}`;
  const sessions = new Map();
  const frames = [];

  function dispatchTo(session, type, data) {
    const frame = { op: OP.dispatch, t: type, s: session.log.length + 1, d: structuredClone(data) };
    session.log.push(frame);
    send(session.connection, frame);
  }

  function identify(connection, { intents }) {
    if (intents & INTENT.messageContent && !portal.messageContent) {
      connection.close(4014, 'Disallowed intent(s).');
      return;
    }
    const session = { id: randomUUID(), intents, connection, log: [] };
    sessions.set(session.id, session);
    portal.identifiesLeft--;
    dispatchTo(session, 'READY', {
      v: 10,
      user: guild.userOf(BOT.id),
      guilds: [{ id: GUILD_ID, unavailable: true }],
      session_id: session.id,
      resume_gateway_url: url,
      application: { id: BOT.id },
    });
    // Guilds follow a moment later, as they do on Discord.
    setTimeout(() => {
      if (intents & INTENT.guilds) dispatchTo(session, 'GUILD_CREATE', guild.describe());
      session.started = true;
      notify();
    }, 10).unref();
  }

  function resume(connection, { session_id: id, seq }) {
    const session = sessions.get(id);
    if (!session) {
      send(connection, { op: OP.invalid, d: false });
      return;
    }
    const previous = session.connection;
    session.connection = connection;
    previous?.terminate();
    for (const frame of session.log.slice(seq)) if (frame.t !== 'RESUMED') send(connection, frame);
    dispatchTo(session, 'RESUMED', {});
  }

  function receive(connection, { op, d }) {
    frames.push({ op, d, at: performance.now() });
    if (op === OP.heartbeat) send(connection, { op: OP.ack });
    else if (op !== OP.identify && op !== OP.resume) connection.close(4001, 'Unknown opcode');
    else if (!d.token || portal.tokenRevoked) connection.close(4004, 'Authentication failed');
    else if (op === OP.identify) identify(connection, d);
    else resume(connection, d);
  }

  server.on('connection', (connection) => {
    connection.on('error', () => connection.terminate());
    connection.on('message', (text) => {
      receive(connection, JSON.parse(text));
      notify();
    });
    connection.on('close', (code) => {
      const session = [...sessions.values()].find((candidate) => candidate.connection === connection);
      if (!session) return;
      session.connection = undefined;
      clearTimeout(session.expiry);
      session.expiry = setTimeout(() => session.connection || sessions.delete(session.id), RESUMABLE_MS).unref();
      if (code === 1000 || code === 1001) sessions.delete(session.id);
      notify();
    });
    send(connection, { op: OP.hello, d: { heartbeat_interval: heartbeatMs } });
  });

  /** Stops sending events over the open connections, and returns them. */
  function detach() {
    const connections = [...sessions.values()].flatMap(({ connection }) => connection ?? []);
    for (const session of sessions.values()) session.connection = undefined;
    return connections;
  }

  function dropAll() {
    for (const connection of server.clients) connection.terminate();
  }

  return {
    url,
    frames,
    connected: () => [...sessions.values()].some(({ started, connection }) => started && connection),

    /** Sends each session `dataFor(intents)`, unless that is falsy. */
    dispatch(type, dataFor) {
      for (const session of sessions.values()) {
        const data = session.started && dataFor(session.intents);
        if (data) dispatchTo(session, type, data);
      }
    },
    drop({ resumable = true } = {}) {
      dropAll();
      if (!resumable) sessions.clear();
    },
    stall() {
      // Unread, even a request to close goes unanswered.
      for (const connection of detach()) connection.pause();
    },
    refresh() {
      for (const connection of detach()) {
        send(connection, { op: OP.reconnect, d: null });
        setTimeout(() => connection.close(4000), 3000).unref();
      }
    },
    close() {
      dropAll();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
