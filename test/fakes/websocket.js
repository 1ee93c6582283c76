// A minimal RFC 6455 server on loopback: text messages, ping/pong and close. No extensions.
import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { createServer } from 'node:http';

const HANDSHAKE_GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const OP = { continuation: 0, text: 1, close: 8, ping: 9, pong: 10 };
const MAX_FRAME_BYTES = 16 * 1024 * 1024;

function encodeFrame(opcode, payload) {
  const { length } = payload;
  const head = Buffer.alloc(length < 126 ? 2 : length < 65_536 ? 4 : 10);
  head[0] = 0x80 | opcode;
  head[1] = length < 126 ? length : length < 65_536 ? 126 : 127;
  if (head[1] === 126) head.writeUInt16BE(length, 2);
  if (head[1] === 127) head.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([head, payload]);
}

/** The first frame in `buffer`, `{error}` with a close code, or undefined while it is incomplete. */
function decodeFrame(buffer) {
  if (buffer.length < 2) return undefined;
  if (!(buffer[1] & 0x80)) return { error: 1002 }; // Clients must mask.
  const short = buffer[1] & 0x7f;
  const maskAt = short === 127 ? 10 : short === 126 ? 4 : 2;
  if (buffer.length < maskAt) return undefined;
  const length = short === 127 ? Number(buffer.readBigUInt64BE(2)) : short === 126 ? buffer.readUInt16BE(2) : short;
  if (length > MAX_FRAME_BYTES) return { error: 1009 };
  const size = maskAt + 4 + length;
  if (buffer.length < size) return undefined;
  const payload = buffer.subarray(maskAt + 4, size).map((byte, index) => byte ^ buffer[maskAt + (index % 4)]);
  return { final: Boolean(buffer[0] & 0x80), opcode: buffer[0] & 0x0f, payload, size };
}

/** One client. Emits 'message' (text) and, once, 'close' (code; 1006 when the connection was cut). */
class Connection extends EventEmitter {
  open = true;
  #socket;
  #unread = Buffer.alloc(0);
  #fragments = [];

  constructor(socket) {
    super();
    this.#socket = socket;
    socket.on('data', (chunk) => this.#read(chunk));
    for (const event of ['end', 'error', 'close']) socket.on(event, () => this.drop());
  }

  /** Sends `value` as JSON text. */
  send(value) {
    this.#write(OP.text, Buffer.from(JSON.stringify(value)));
  }

  ping() {
    this.#write(OP.ping, Buffer.alloc(0));
  }

  close(code = 1000, reason = '') {
    // 1005 stands for "no code" and never goes on the wire.
    this.#write(OP.close, Buffer.from(code === 1005 ? [] : [code >> 8, code & 0xff, ...Buffer.from(reason)]));
    this.#socket.end();
    this.#finish(code);
  }

  /** Cuts the connection without a close frame. */
  drop() {
    this.#socket.destroy();
    this.#finish(1006);
  }

  #write(opcode, payload) {
    if (this.open) this.#socket.write(encodeFrame(opcode, payload));
  }

  #finish(code) {
    if (!this.open) return;
    this.open = false;
    this.emit('close', code);
  }

  #read(chunk) {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    while (this.open) {
      const frame = decodeFrame(this.#unread);
      if (!frame) return;
      if (frame.error) return this.close(frame.error);
      this.#unread = this.#unread.subarray(frame.size);
      this.#handle(frame);
    }
  }

  #handle({ final, opcode, payload }) {
    if (opcode === OP.pong) return;
    if (opcode === OP.ping) return this.#write(OP.pong, payload);
    if (opcode === OP.close) return this.close(payload.length >= 2 ? payload.readUInt16BE(0) : 1005);
    if (opcode !== OP.text && opcode !== OP.continuation) return this.close(1003);
    this.#fragments.push(payload);
    if (final) this.emit('message', Buffer.concat(this.#fragments.splice(0)).toString());
  }
}

/** Calls `onConnection(connection, req)` for each client of a random loopback port. */
export async function serveWebSocket(onConnection) {
  const connections = new Set();
  const server = createServer((req, res) => res.writeHead(426).end());
  server.on('upgrade', (req, socket, head) => {
    const key = req.headers['sec-websocket-key'];
    if (!key) return socket.destroy();
    const accept = createHash('sha1')
      .update(key + HANDSHAKE_GUID)
      .digest('base64');
    socket.setNoDelay(true);
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    if (head.length > 0) socket.unshift(head);
    const connection = new Connection(socket);
    connections.add(connection);
    socket.once('close', () => connections.delete(connection));
    onConnection(connection, req);
  });
  await new Promise((resolve, reject) => {
    server.once('error', reject).listen({ host: '127.0.0.1', port: 0 }, resolve);
  });

  function dropAll() {
    for (const connection of connections) connection.drop();
  }

  return {
    url: `ws://127.0.0.1:${server.address().port}`,
    dropAll,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
        dropAll();
      }),
  };
}
