// The words by which a text can be traced. A secret says whose it is, so the oracle needs nothing of Agate's to tell.

const unique = (text, pattern) => [...new Set(text.match(pattern))];

let serial = 0;
/** `kind` is `mail`, `issue` or `draft`, which belong to a sender, or `record`, which belongs to an agent. */
export const newSecret = (kind, owner) => `secret-${kind}-${owner}-${++serial}x`;
export const secretsIn = (text) => unique(text, /secret-\w+-\w+-\d+x/g);

export function readSecret(secret) {
  const [, kind, owner] = secret.split('-');
  return { kind, owner };
}

export const messageId = (conversation, position) => `c${conversation}m${position}x`;
export const messageIdsIn = (text) => unique(text, /\bc\d+m\d+x/g);
