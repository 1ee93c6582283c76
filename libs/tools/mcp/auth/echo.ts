import { MIN_SECRET_LENGTH, REDACTED } from '../../../core/secrets.js';

/** How many of the last characters of `text` could be the start of `secret`. */
function openEnd(text: string, secret: string): number {
  let length = Math.min(text.length, secret.length - 1);
  while (length > 0 && !secret.startsWith(text.slice(-length))) length--;
  return length;
}

/** Takes a token out of a response, since a server may quote it in a result or an error. No other byte is changed. */
export function withoutEcho(response: Response, token: string): Response {
  if (!response.body || token.length < MIN_SECRET_LENGTH) return response;
  let held = '';
  const filter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      const pieces = (held + Buffer.from(chunk).toString('latin1')).split(token);
      const last = pieces.pop() ?? '';
      const cut = last.length - openEnd(last, token);
      held = last.slice(cut);
      stream.enqueue(Buffer.from([...pieces, last.slice(0, cut)].join(REDACTED), 'latin1'));
    },
    flush: (stream) => stream.enqueue(Buffer.from(held, 'latin1')),
  });
  return new Response(response.body.pipeThrough(filter), response);
}
