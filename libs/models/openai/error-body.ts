import { isObject, parseJson } from '../arguments.js';
import type { fetchJson } from '../http.js';

/**
 * Of an error's JSON, the SDK keeps only the field `error`. Gemini sends an array, and Mistral and vLLM put their fields
 * at the top, so such a body is moved into that field.
 */
export const keepingErrorBody =
  (fetch: typeof fetchJson): typeof fetchJson =>
  async (url, init) => {
    const response = await fetch(url, init);
    if (response.ok) return response;
    const text = await response.text();
    const json = parseJson(text);
    const isKept = json === undefined || (isObject(json) && isObject(json.error));
    const { status, headers } = response;
    return new Response(isKept ? text : `{"error":${text}}`, { status, headers });
  };
