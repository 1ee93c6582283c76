import type { Json, JsonObject } from '../core/json.js';

/** Deeper arguments stay text. At a few thousand levels they could be parsed but never stored. */
const MAX_DEPTH = 100;

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isObject = (json: Json | undefined): json is JsonObject =>
  typeof json === 'object' && json !== null && !Array.isArray(json);

const fitsDepth = (json: Json, depth: number): boolean =>
  typeof json !== 'object' ||
  json === null ||
  (depth > 0 && Object.values(json).every((child) => fitsDepth(child, depth - 1)));

/** A call's arguments as an object, or else as the model wrote them. A call without arguments may have no text. */
export function parseArguments(text: string): Json {
  if (text.trim() === '') return {};
  const json = parseJson(text);
  return isObject(json) && fitsDepth(json, MAX_DEPTH) ? json : text;
}
