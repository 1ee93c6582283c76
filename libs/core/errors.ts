/** A failure that the operator can fix. It is printed as it is, without a stack, so it gives the cause and the remedy. */
export class OperatorError extends Error {
  override readonly name = 'OperatorError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system or driver error, such as `ENOENT`. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;

/** Why a request failed: the code, or else the message, of the error that `fetch` has wrapped in its own. */
export function whyRequestFailed(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return codeOf(cause) ?? messageOf(cause);
}
