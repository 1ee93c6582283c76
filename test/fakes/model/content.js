// What the three wire formats share.

export const partsOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

const imageUrl = ({ source, image_url }) =>
  source ? `data:${source.media_type};base64,${source.data}` : (image_url?.url ?? image_url);

/** Any API's content as `{text}`, with `images` where it has some. */
export function readContent(content) {
  const parts = partsOf(content);
  const images = parts.flatMap((part) => imageUrl(part) ?? []);
  return { text: parts.flatMap((part) => part.text ?? []).join('\n'), ...(images.length > 0 && { images }) };
}

/** A text in the pieces in which it is streamed. */
export const pieces = (text) => text.match(/.{1,32}/gsu) ?? [];

const OPENAI_ERRORS = { 400: 'invalid_request_error', 401: 'invalid_request_error', 429: 'rate_limit_error' };

export const openaiError = (status, message, code = null) => ({
  error: { message, type: OPENAI_ERRORS[status] ?? 'server_error', param: null, code },
});
