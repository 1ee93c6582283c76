import type { z } from 'zod';
import { isLoopback } from '../core/network/route.js';
import { foldEmail } from '../core/text.js';
import type { OidcConfig } from './config.js';
import { httpUrl, list, literalText, refuse, section, text, variableName } from './fields.js';
import type { Variables } from './variables.js';

const EMAIL = 'one email address, such as ops@example.org';

const issuer = httpUrl.transform((href, context) => {
  const url = new URL(href);
  if (url.protocol === 'http:' && !isLoopback(url))
    return refuse(context, 'Write it with https://. Plain http:// is only for a provider on this machine.');
  const [extra] = /\/\.well-known\/|[?#]/.exec(href) ?? [];
  return extra ? refuse(context, `Write the issuer alone. Remove the part from ${extra}.`) : href;
});

const email = text(EMAIL)
  .regex(/^[^\s@,;:<>*]+@[^\s@,;:<>*]+$/, `Write ${EMAIL}. A domain, a pattern or a group cannot stand here.`)
  .transform(foldEmail);

export const oidcSchema = (variables: Variables): z.ZodType<OidcConfig> =>
  section({
    issuer: issuer.describe('The OpenID provider for company sign-in. It needs `https://`, except on loopback.'),
    clientId: literalText('the id under which the provider knows Agate').describe("Agate's client at that provider."),
    secretEnv: variableName('OIDC_SECRET').describe("The variable that holds that client's secret."),
    operators: list(email).describe('The email addresses that sign in as operators, in any letter case.'),
  }).transform((oidc) => ({ ...oidc, secret: variables.secret(oidc.secretEnv) }));
