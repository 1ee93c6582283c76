import type { Fetch } from './sdk.js';

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
export const TOO_LARGE = `It sent a message of more than ${MAX_MESSAGE_BYTES / 1024 / 1024} MB. Ask it for less at a time.`;

/** Two line endings in a row, each of which may be LF, CR or CRLF. */
const EVENT_END = /\n[\r\n]|\r\r/;

/** Passes a body on until one message in it is over the limit. In a stream of events, each event is a message. */
function meter(isEventStream: boolean, onFlood: () => void): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  let lastByte = '';
  return new TransformStream({
    transform(chunk, stream) {
      bytes += chunk.length;
      if (bytes > MAX_MESSAGE_BYTES) {
        onFlood();
        return stream.error(new Error(TOO_LARGE));
      }
      if (isEventStream) {
        const text = lastByte + Buffer.from(chunk).toString('latin1');
        const events = text.split(EVENT_END);
        if (events.length > 1) bytes = events.at(-1)?.length ?? 0;
        lastByte = text.slice(-1);
      }
      stream.enqueue(chunk);
    },
  });
}

/** Stops reading a response at the limit, and calls `onFlood` with the method of its request. */
export const boundedFetch =
  (fetch: Fetch, onFlood: (method: string | undefined) => void): Fetch =>
  async (url, init) => {
    const response = await fetch(url, init);
    if (!response.body) return response;
    const isEventStream = response.ok && /^text\/event-stream/i.test(response.headers.get('content-type') ?? '');
    return new Response(response.body.pipeThrough(meter(isEventStream, () => onFlood(init?.method))), response);
  };
