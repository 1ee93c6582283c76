// The real oidc-provider on loopback, with a sign-in page that asks nothing.
import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

export const CLIENT_SECRET = 'the-secret/of+the.client';

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

function signedAgain(token, changes) {
  const [header, payload] = token.split('.');
  const claims = { ...JSON.parse(Buffer.from(payload, 'base64url')), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}`;
  return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
}

/**
 * Whoever `user` holds signs in: `{sub, ...claims}`. Their email comes from userinfo. `idToken` is laid over the
 * claims of each ID token, `discovery` over that document, and with `down` every request fails.
 */
export async function startCompany(redirectUri) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const company = {
    issuer,
    user: undefined,
    idToken: {},
    discovery: {},
    down: false,
    /** Every token that has been given out. */
    tokens: [],
    close: () => server.close().closeAllConnections(),
  };
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'agate', client_secret: CLIENT_SECRET, redirect_uris: [redirectUri] }],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['for tests'] },
    claims: { email: ['email', 'email_verified'], profile: ['name'] },
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => company.user }),
  });
  provider.use(async (context, next) => {
    if (company.down) return Object.assign(context, { status: 503 });
    if (context.path.startsWith('/interaction/')) {
      const accountId = company.user.sub;
      const grant = new provider.Grant({ accountId, clientId: 'agate' });
      grant.addOIDCScope('openid email profile');
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return context.redirect(await provider.interactionResult(context.req, context.res, result));
    }
    await next();
    if (context.body?.token_endpoint) Object.assign(context.body, company.discovery);
    if (!context.body?.id_token) return;
    context.body.id_token = signedAgain(context.body.id_token, company.idToken);
    company.tokens.push(context.body.id_token, context.body.access_token);
  });
  server.on('request', provider.callback());
  return company;
}
