import fc from 'fast-check';
import { expect, test } from 'vitest';
import { oidcSchema } from '../../libs/config/oidc-schema.js';
import { variablesOf } from '../../libs/config/variables.js';
import { attemptFrom, newAttemptCookie } from '../../libs/review/company/attempt.js';
import { arrivalFrom } from '../../libs/review/company/claims.js';

const email = 'ops@example.org';
const emailIn = (...sources) => arrivalFrom('https://id.example.org/', 'one', sources).identity.email;

test.for([
  [[{ email: 'OPS@Example.org', email_verified: true }], email],
  [[{ email, email_verified: 'true' }], email],
  [[{ email, xms_edov: true }], email],
  [[{}, { email, email_verified: true }], email],
  [[{ email }, { email, email_verified: true }], email],
  [[{ email }], undefined],
  [[{ email, email_verified: 'false' }], undefined],
  [[{ email, email_verified: false, xms_edov: true }], undefined],
  [[{ email_verified: true }, { email }], undefined],
  [[{ preferred_username: email, name: email, email_verified: true }], undefined],
  [[{ email: `${email}\0`, email_verified: true }], undefined],
  [[{ email: '\u212Aim@example.org', email_verified: true }], '\u212Aim@example.org'],
])('the claims %j give the verified email %s', ([sources, expected]) => expect(emailIn(...sources)).toBe(expected));

test('nothing but a yes verifies an email', () => {
  const other = fc.jsonValue().filter((value) => ![true, 'true', '1'].includes(value));
  fc.assert(
    fc.property(other, (email_verified) => emailIn({ email, email_verified }) === undefined),
    { seed: 1 },
  );
});

test('an attempt expires, and cannot be made to last longer', () => {
  const cookie = newAttemptCookie('sign-in');
  expect(attemptFrom(cookie.replace(/\d+/, String(Date.now() - 1)), '')).toBeUndefined();
  expect(attemptFrom(cookie.replace('.', '.9'), '').state).not.toBe(attemptFrom(cookie, '').state);
});

const written = { issuer: 'https://id.example.org', clientId: 'agate', secretEnv: 'OIDC_SECRET' };

test('the secret is among those that are redacted', () => {
  const variables = variablesOf({ OIDC_SECRET: 'the secret' }, '.env', '');
  expect(oidcSchema(variables).parse({ ...written, operators: 'Ops@Example.org' }).operators).toEqual([email]);
  expect([...variables.secrets]).toEqual(['the secret']);
});

test.for([
  [{ issuer: 'http://id.example.org' }, 'https://'],
  [{ issuer: 'https://id.example.org/.well-known/openid-configuration' }, 'the issuer alone'],
  [{ operators: ['*@example.org'] }, 'one email address'],
  [{ operators: 'a@example.org, b@example.org' }, 'one email address'],
])('%j is refused', ([given, why]) => {
  const { error } = oidcSchema(variablesOf({}, '.env', '')).safeParse({ ...written, ...given });
  expect(error.issues[0].message).toContain(why);
});
