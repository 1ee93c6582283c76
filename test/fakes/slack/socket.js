// Socket Mode. As in Slack, only events are sent again: an unanswered command or button press is lost.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocket, WebSocketServer } from 'ws';
import { DEADLINE_MS } from './protocol.js';
import { BOT } from './workspace.js';

const MAX_RETRIES = 3;
const PING_MS = 10_000;

export async function startSocketMode({ notify, isAckLost }) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, autoPong: false });
  await once(server, 'listening');
  const envelopes = [];
  const byDeliveryId = new Map();
  /** Events that are not acknowledged yet, each with the socket that it is on and the timer of its retry, if any. */
  const unsettled = new Map();
  /** The sockets that take new envelopes. */
  const listening = new Set();
  const stalled = new WeakSet();
  const tickets = new Set();
  let turn = 0;

  const works = (socket) => socket?.readyState === WebSocket.OPEN && !stalled.has(socket);
  const send = (socket, frame) => works(socket) && socket.send(JSON.stringify(frame));

  function settle(envelope) {
    clearTimeout(unsettled.get(envelope)?.timer);
    unsettled.delete(envelope);
  }

  function deliver(envelope, onAck) {
    const { type, payload, deliveries } = envelope;
    const isEvent = type === 'events_api';
    const socket = [...listening][turn++ % listening.size];
    const attempt = deliveries.length;
    clearTimeout(unsettled.get(envelope)?.timer);
    if (isEvent) unsettled.set(envelope, {});
    if (!socket) return;
    if (isEvent && attempt < MAX_RETRIES) {
      unsettled.set(envelope, { socket, timer: setTimeout(deliver, DEADLINE_MS, envelope).unref() });
    } else unsettled.delete(envelope);
    const delivery = { id: randomUUID(), attempt, at: performance.now() };
    deliveries.push(delivery);
    byDeliveryId.set(delivery.id, { envelope, delivery, onAck });
    send(socket, {
      envelope_id: delivery.id,
      type,
      payload,
      accepts_response_payload: onAck !== undefined,
      ...(isEvent && { retry_attempt: attempt, retry_reason: attempt > 0 ? 'timeout' : '' }),
    });
    notify();
  }

  function receive(ack) {
    const { envelope, delivery, onAck } = byDeliveryId.get(ack.envelope_id) ?? {};
    if (!envelope || envelope.ackedAt || isAckLost(envelope)) return;
    settle(envelope);
    for (const { id } of envelope.deliveries) byDeliveryId.delete(id);
    const ackedAt = performance.now();
    Object.assign(envelope, { ackedAt, late: ackedAt - delivery.at > DEADLINE_MS, response: ack.payload });
    try {
      if (!envelope.late) onAck?.(ack.payload ?? {});
    } catch (error) {
      envelope.error = error.body ?? error.message;
    }
    notify();
  }

  server.on('connection', (socket, req) => {
    socket.on('error', () => socket.terminate());
    if (!tickets.delete(req.url)) return socket.close(1008);
    const pinger = setInterval(() => works(socket) && socket.ping(), PING_MS).unref();
    listening.add(socket);
    socket.on('ping', (data) => works(socket) && socket.pong(data));
    socket.on('message', (frame) => stalled.has(socket) || receive(JSON.parse(frame)));
    socket.on('close', () => {
      clearInterval(pinger);
      listening.delete(socket);
      notify();
    });
    send(socket, { type: 'hello', num_connections: listening.size, connection_info: { app_id: BOT.appId } });
    for (const [envelope, sent] of [...unsettled]) if (!works(sent.socket)) deliver(envelope);
    notify();
  });

  function drop() {
    for (const socket of server.clients) socket.terminate();
    listening.clear();
  }

  function expire() {
    for (const envelope of [...unsettled.keys()]) settle(envelope);
  }

  return {
    envelopes,
    drop,
    expire,
    connected: () => listening.size > 0,

    /** A URL that is good for one connection. */
    newUrl() {
      const path = `/link/?ticket=${randomUUID()}`;
      tickets.add(path);
      return `ws://127.0.0.1:${server.address().port}${path}`;
    },

    push(type, payload, onAck) {
      const envelope = { type, payload: structuredClone(payload), at: performance.now(), deliveries: [] };
      envelopes.push(envelope);
      deliver(envelope, onAck);
      return envelope;
    },

    stall() {
      for (const socket of listening) stalled.add(socket);
    },

    refresh(reason = 'refresh_requested') {
      for (const socket of listening) {
        send(socket, { type: 'disconnect', reason });
        setTimeout(() => socket.close(), DEADLINE_MS).unref();
      }
      listening.clear();
    },

    close() {
      expire();
      drop();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}
