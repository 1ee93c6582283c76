// What every part of the fake Slack shares: its refusals, ids and deadline.
import { randomUUID } from 'node:crypto';

/** For an ack, and for using a trigger_id. */
export const DEADLINE_MS = 3000;

export class ApiError extends Error {
  constructor(code, more = {}) {
    super(code);
    this.body = { ok: false, error: code, ...more };
  }
}

export function fail(code, more) {
  throw new ApiError(code, more);
}

export const isTrue = (value) => ['true', '1'].includes(String(value));
export const isFalse = (value) => ['false', '0'].includes(String(value));
export const lengthOf = (text) => [...String(text ?? '')].length;
export const shortId = () => randomUUID().slice(0, 8).toUpperCase();
