import type { JevProvider, ProviderConfig } from '../../config/config.js';
import type { JsonObject } from '../../core/json.js';
import type { Usage } from '../model.js';
import type { Questions } from './questions.js';

export interface JevRequest {
  state: JsonObject;
  questions: Questions;
}

export interface JevReply {
  /** The body as it came. Nothing in it counts until `admit` has taken it. */
  raw: string;
  usage: Usage;
}

export interface JevRoute extends Pick<ProviderConfig, 'headers' | 'query'> {
  provider: JevProvider;
  id: string;
  baseUrl: string;
  apiKey: string;
}

/** A body may have 65,536 bytes, and the model's id takes some of them. */
const MAX_REQUEST_BYTES = 65_536 - 64;

/** How many more bytes a request could hold. Below zero, it is too large to send. */
export const spareBytes = (request: JevRequest): number =>
  MAX_REQUEST_BYTES - Buffer.byteLength(JSON.stringify(request));
