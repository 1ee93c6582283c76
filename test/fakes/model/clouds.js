// The clouds' front doors, on loopback. Each checks its own paths and credentials, refuses what its cloud refuses, and
// hands the request to a stand-in model. The same server gives out their tokens.
import { createHash, createHmac } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { sendJson, serve } from '../http.js';

export const AWS = { id: 'AKIATESTONLY', secret: 'aws-secret-0123456789' };

const hash = (text) => createHash('sha256').update(text).digest('hex');
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();
const escaped = (text) => encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);

/** Checks AWS's Signature Version 4. */
function isSigned({ method, url, headers }, body) {
  const [, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(headers.authorization) ?? [];
  if (!scope) return false;
  const [path, query = ''] = url.split('?');
  const signed = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const request = [method, path.split('/').map(escaped).join('/'), query, signed.join(''), names, hash(body)];
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash(request.join('\n'))].join('\n');
  return hmac(scope.split('/').reduce(hmac, `AWS4${AWS.secret}`), text).toString('hex') === signature;
}

/** One message of AWS's binary event stream. */
function eventFrame(fields, payload) {
  const sized = (bytes, length) => Buffer.from(length.toString(16).padStart(bytes * 2, '0'), 'hex');
  const field = ([name, value]) => [sized(1, name.length), name, sized(1, 7), sized(2, value.length), value];
  const head = Buffer.concat(
    Object.entries(fields)
      .flatMap(field)
      .map((part) => Buffer.from(part)),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const checked = (...parts) => Buffer.concat([...parts, sized(4, crc32(Buffer.concat(parts)))]);
  return checked(checked(sized(4, head.length + body.length + 16), sized(4, head.length)), head, body);
}

const CHUNK = { ':message-type': 'event', ':event-type': 'chunk' };
const BEDROCK = /^\/model\/([^/]+)\/invoke-with-response-stream$/;
const VERTEX = /^\/v1\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/([^/]+):streamRawPredict$/;
const AZURE = /^\/(anthropic\/v1\/messages|openai\/(v1\/|deployments\/[^/]+\/)?(responses|chat\/completions))$/;

export async function startClouds(model, { key }) {
  const clouds = { requests: [], tokens: 0, tokenSeconds: 3600, refusesSignIn: false };

  function giveToken(res) {
    if (clouds.refusesSignIn) return sendJson(res, 400, { error: 'invalid_grant', error_description: 'Revoked' });
    const token = `token-${++clouds.tokens}`;
    const until = Date.now() + clouds.tokenSeconds * 1000;
    sendJson(res, 200, {
      ...{ access_token: token, expires_in: clouds.tokenSeconds, expires_on: Math.floor(until / 1000) },
      ...{ AccessKeyId: AWS.id, SecretAccessKey: AWS.secret, Token: token, Expiration: new Date(until) },
    });
  }

  const server = await serve(async (req, res, raw) => {
    const { pathname } = new URL(req.url, 'http://127.0.0.1');
    if (pathname === '/token') return giveToken(res);
    const { authorization, 'api-key': azureKey, 'x-api-key': foundryKey } = req.headers;
    const [, id] = BEDROCK.exec(pathname) ?? VERTEX.exec(pathname) ?? [];
    if (!id && !AZURE.test(pathname)) return sendJson(res, 404, { message: `No such path: ${pathname}` });
    const body = JSON.parse(raw);
    clouds.requests.push({ url: req.url, headers: req.headers, body });
    const given = azureKey ?? foundryKey ?? authorization?.replace(/^Bearer /, '');
    if (given !== key && given !== `token-${clouds.tokens}` && !isSigned(req, raw)) {
      return sendJson(res, 403, { message: 'The security token included in the request is invalid.' });
    }
    const extra = id && ['model', 'cache_control'].find((name) => name in body);
    if (extra) return sendJson(res, 400, { message: `${extra}: Extra inputs are not permitted` });

    const { anthropic_version: _, ...rest } = body;
    const inner = id ? { ...rest, model: decodeURIComponent(id), stream: true } : body;
    const answer = await fetch(model.url + (id ? '/v1/messages' : pathname), {
      method: 'POST',
      body: JSON.stringify(inner),
    });
    const text = await answer.text();
    if (!answer.ok || !BEDROCK.test(pathname))
      return res.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(text);
    const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => Buffer.from(data).toString('base64'));
    res.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    res.end(Buffer.concat(events.map((bytes) => eventFrame(CHUNK, { bytes }))));
  });
  return Object.assign(clouds, server);
}
