import { neverConnected } from '../../core/network/failures.js';
import { ToolFailure } from '../tool.js';
import { httpStatusOf, isRefusal } from './sdk.js';

/** The call met a dead session and did not run, so it may be made again in a new one. */
export class Undelivered extends Error {
  override readonly name = 'Undelivered';
}

/** The protocol says 404 for an unknown session. Many servers, the reference one included, say 400. */
export const sessionMayBeGone = (error: unknown): boolean =>
  neverConnected(error) || [400, 404].includes(httpStatusOf(error) ?? 0);

/** How a server of the older SSE transport answers the first request of Streamable HTTP. */
export const mayBeOlderServer = (error: unknown): boolean => [400, 404, 405].includes(httpStatusOf(error) ?? 0);

function outcomeIsKnown(error: unknown): boolean {
  // A 5xx or a 408 may come from a proxy that gave up while the server worked on.
  const status = httpStatusOf(error) ?? 0;
  return isRefusal(error) || neverConnected(error) || (status >= 400 && status < 500 && status !== 408);
}

export function failureOfCall(error: unknown, why: string): Error {
  // A `fetch` that adds credentials says so itself when a call has not run.
  if (error instanceof ToolFailure) return error;
  return outcomeIsKnown(error)
    ? new ToolFailure(`The server refused the call: ${why}\nCorrect it, or tell the person what you cannot do.`)
    : new Error(`No result came from the MCP server: ${why}`);
}
