// Discord's refusals.

export class ApiError extends Error {
  constructor(status, code, message, extra) {
    super(message);
    this.status = status;
    this.body = { message, code, ...extra };
  }
}

export function fail(...details) {
  throw new ApiError(...details);
}

/** "Invalid Form Body", for the field at a dotted `path`. */
export function invalid(path, code, message) {
  const errors = path.split('.').reduceRight((inner, key) => ({ [key]: inner }), { _errors: [{ code, message }] });
  fail(400, 50035, 'Invalid Form Body', { errors });
}

/** Checks a text or a list. */
export function checkLength(value, max, path, { required = false } = {}) {
  const { length } = [...(value ?? '')];
  if (required && length === 0) invalid(path, 'BASE_TYPE_REQUIRED', 'This field is required');
  if (length > max) invalid(path, 'BASE_TYPE_MAX_LENGTH', `Must be ${max} or fewer in length.`);
}
