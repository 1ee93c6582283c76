// An OAuth authorization server, and an MCP server that takes its tokens.
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { answer, listed, text } from '../tools/mcp/protocol.js';
import { readParams, sendJson, serve } from './http.js';

const secret = (kind) => `${kind}-${randomBytes(16).toString('hex')}`;

/**
 * It checks PKCE, the client, the redirect URI and the resource. A refresh token works once, and a second use ends its
 * whole grant, as at the strictest real servers.
 */
async function startAuthorization(fake) {
  const codes = new Map();
  const refreshTokens = new Map();

  function issue(res, grant) {
    const [access_token, refresh_token] = [secret('access'), fake.refreshes ? secret('refresh') : undefined];
    fake.accessTokens.set(access_token, grant);
    refreshTokens.set(refresh_token, { grant, isSpent: false });
    fake.issued.push(access_token, ...(refresh_token ? [refresh_token] : []));
    sendJson(res, 200, { access_token, refresh_token, token_type: 'Bearer', expires_in: fake.expiresIn });
  }

  function clientOf({ headers }, params) {
    const basic = /^Basic (.*)/.exec(headers.authorization ?? '')?.[1];
    const [id, given] = basic ? atob(basic).split(':') : [params.client_id, params.client_secret];
    return fake.clients.has(id) && fake.clients.get(id).secret === given ? id : undefined;
  }

  const routes = {
    '/.well-known/oauth-authorization-server': (res) =>
      sendJson(res, 200, {
        issuer: url,
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        revocation_endpoint: `${url}/revoke`,
        registration_endpoint: `${url}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        ...fake.metadata,
      }),
    '/register'(res, params) {
      const client_id = randomUUID();
      fake.clients.set(client_id, { redirectUris: params.redirect_uris });
      sendJson(res, 201, { ...params, client_id });
    },
    '/authorize'(res, { account, client_id, redirect_uri, state, scope = '', code_challenge, resource }) {
      const { redirectUris = [redirect_uri] } = fake.clients.get(client_id);
      if (!redirectUris.includes(redirect_uri) || resource !== fake.url) return sendJson(res, 400, {});
      const code = secret('code');
      const scopes = scope.split(' ').filter((each) => !fake.withheldScopes.includes(each));
      codes.set(code, { account, client_id, redirect_uri, code_challenge, scopes });
      const query = new URLSearchParams({ state, iss: url, ...(account ? { code } : { error: 'access_denied' }) });
      res.writeHead(302, { location: `${redirect_uri}?${query}` }).end();
    },
    async '/token'(res, params, req) {
      fake.tokenRequests.push(params.grant_type);
      if (await fake.beforeToken(res, params)) return;
      const refuse = (error) => sendJson(res, 400, { error });
      const client = clientOf(req, params);
      if (!client) return refuse('invalid_client');
      if (params.resource !== fake.url) return refuse('invalid_target');
      if (params.grant_type === 'refresh_token') {
        const found = refreshTokens.get(params.refresh_token);
        if (found?.isSpent) found.grant.isRevoked = true;
        if (!found || found.grant.isRevoked) return refuse('invalid_grant');
        found.isSpent = true;
        return issue(res, found.grant);
      }
      const grant = codes.get(params.code);
      codes.delete(params.code);
      const challenge = createHash('sha256').update(params.code_verifier).digest('base64url');
      const fits =
        grant?.code_challenge === challenge && grant.client_id === client && grant.redirect_uri === params.redirect_uri;
      if (!fits) return refuse('invalid_grant');
      fake.grants.push(grant);
      issue(res, grant);
    },
    '/revoke'(res, params, req) {
      if (!clientOf(req, params)) return sendJson(res, 401, { error: 'invalid_client' });
      const grant = refreshTokens.get(params.token)?.grant ?? fake.accessTokens.get(params.token);
      if (grant) grant.isRevoked = true;
      sendJson(res, 200, {});
    },
  };
  const { url, close } = await serve(async (req, res, body) => {
    const route = routes[req.url.split('?')[0]];
    return route ? route(res, await readParams(req, body), req) : sendJson(res, 404, {});
  });
  return { url, close };
}

/** Its tools: `whoami` names the account, `close_issue` needs the scope `write`, and `echo` quotes the token. */
function startProtected(fake, issuer) {
  const sessions = new Map();
  return serve(async (req, res, body) => {
    if (req.url === '/metadata')
      return sendJson(res, 200, { resource: fake.resource ?? fake.url, authorization_servers: [issuer] });
    const message = body.length > 0 ? JSON.parse(body) : {};
    const token = req.headers.authorization?.replace('Bearer ', '');
    const grant = fake.accessTokens.get(token);
    const challenge = (status, words) =>
      sendJson(
        res,
        status,
        {},
        { 'www-authenticate': `Bearer ${words}, resource_metadata="${new URL('/metadata', fake.url)}"` },
      );
    const isOpen = fake.listsToStrangers && !token && message.method !== 'tools/call';
    if (req.url.startsWith('/.well-known/oauth-protected-resource'))
      return sendJson(res, 200, { resource: fake.url, authorization_servers: [issuer], scopes_supported: ['read'] });
    if (!isOpen && (!grant || grant.isRevoked)) return challenge(401, 'scope="read"');
    if (req.method !== 'POST') return res.writeHead(405).end();

    const session = message.method === 'initialize' ? randomUUID() : req.headers['mcp-session-id'];
    if (message.method === 'initialize') sessions.set(session, grant?.account);
    if (sessions.get(session) !== grant?.account) return sendJson(res, 403, { error: "This session is another's." });
    if (message.params?.name === 'close_issue' && !grant.scopes.includes('write'))
      return challenge(403, 'error="insufficient_scope", scope="write"');
    const reply = await answer(message, {
      list: () => ({
        tools: ['whoami', 'close_issue', 'echo', ...Object.keys(fake.tools)].map((name) => listed(name)),
      }),
      call(tool, args) {
        fake.calls.push({ tool, account: grant.account, session });
        if (fake.tools[tool]) return text(fake.tools[tool](args, grant.account));
        return text({ whoami: `You are ${grant.account}.`, close_issue: 'Closed.', echo: `You sent ${token}.` }[tool]);
      },
    });
    return reply ? sendJson(res, 200, reply, { 'mcp-session-id': session }) : res.writeHead(202).end();
  });
}

export async function startOAuth(options = {}) {
  const fake = {
    expiresIn: 3600,
    refreshes: true,
    listsToStrangers: false,
    withheldScopes: [],
    /** Further tools, by name. Each is given its arguments and the token's account, and gives a text. */
    tools: {},
    /** Where it gives true, it has taken over the token endpoint's reply. */
    beforeToken: () => false,
    /** By id. Add one, as `{ secret }`, to register it by hand. */
    clients: new Map(),
    accessTokens: new Map(),
    grants: [],
    issued: [],
    tokenRequests: [],
    calls: [],
    expire: () => fake.accessTokens.clear(),
    revoke() {
      for (const grant of fake.grants) grant.isRevoked = true;
    },
    /** Signs in at a link, or declines without an account. Gives the address to which the browser is sent back. */
    async approve(link, account = '') {
      const response = await fetch(`${link}&account=${account}`, { redirect: 'manual' });
      return response.headers.get('location');
    },
    ...options,
  };
  const authorization = await startAuthorization(fake);
  const server = await startProtected(fake, authorization.url);
  return Object.assign(fake, {
    url: `${server.url}/mcp`,
    close: () => Promise.all([authorization.close(), server.close()]),
  });
}
