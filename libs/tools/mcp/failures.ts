import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { neverConnected } from '../../core/network/failures.js';
import { ToolFailure } from '../tool.js';

/** The call met a dead session and did not run, so it may be made again in a new one. */
export class Undelivered extends Error {
  override readonly name = 'Undelivered';
}

const statusOf = (error: unknown): number => (error instanceof StreamableHTTPError ? (error.code ?? 0) : 0);

/** The protocol says 404 for an unknown session. Many servers, the reference one included, say 400. */
export const sessionMayBeGone = (error: unknown): boolean =>
  neverConnected(error) || [400, 404].includes(statusOf(error));

/** Any other code, the internal error above all, may come from a tool that threw halfway. */
const REFUSALS = [ErrorCode.ParseError, ErrorCode.InvalidRequest, ErrorCode.MethodNotFound, ErrorCode.InvalidParams];

function outcomeIsKnown(error: unknown): boolean {
  if (error instanceof McpError) return REFUSALS.includes(error.code);
  // A 5xx or a 408 may come from a proxy that gave up while the server worked on.
  const status = statusOf(error);
  return neverConnected(error) || (status >= 400 && status < 500 && status !== 408);
}

export const failureOfCall = (error: unknown, why: string): Error =>
  outcomeIsKnown(error)
    ? new ToolFailure(`The server refused the call: ${why}\nCorrect it, or tell the person what you cannot do.`)
    : new Error(`No result came from the MCP server: ${why}`);
