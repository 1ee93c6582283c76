/** Anything shorter would blank out ordinary words. */
export const MIN_SECRET_LENGTH = 8;

export const REDACTED = '[redacted]';

export type Redact = (text: string) => string;

/** Replaces each secret, as written and as it looks inside JSON or a URL. */
export function redactor(secrets: readonly string[]): Redact {
  const spellings = secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
}

/** Redacts every string in a value that JSON can hold. */
export const redactWithin = <Value>(value: Value, redact: Redact): Value =>
  JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? redact(each) : each));

/** As `redactor`, for a list of secrets that may be replaced. */
export function liveRedactor(holder: { readonly secrets: readonly string[] }): Redact {
  let known = holder.secrets;
  let redact = redactor(known);
  return (text) => {
    if (known !== holder.secrets) [known, redact] = [holder.secrets, redactor(holder.secrets)];
    return redact(text);
  };
}
