// The REST API's front door: routing, the record of calls, and injected faults.
import { readParams, sendJson, serve } from '../http.js';
import { ApiError, fail } from './errors.js';

/** A JSON array becomes `items`, and multipart files become `files`. */
async function readCallParams(req, body) {
  if (body.toString('latin1', 0, 1) === '[') return { items: JSON.parse(body) };
  const { payload_json: json, ...fields } = await readParams(req, body);
  return json ? { ...JSON.parse(json), files: Object.values(fields) } : fields;
}

function throwFault({ status, retryAfter = 1, global = false, code = 0, message = `${status}: injected fault` }) {
  if (status === 429) fail(429, 0, 'You are being rate limited.', { retry_after: retryAfter, global });
  fail(status, code, message);
}

const limitHeaders = ({ retry_after: retryAfter, global }) => ({
  'retry-after': String(Math.ceil(retryAfter)),
  'x-ratelimit-scope': global ? 'global' : 'user',
  ...(global && { 'x-ratelimit-global': 'true' }),
});

/** `table` maps a method's name to `['VERB /path/:part', handle]`. The path's parts join the call's params. */
export async function startRest(table, { portal, download, notify }) {
  const calls = [];
  const faults = [];
  const routes = Object.entries(table).map(([name, [pattern, handle]]) => ({
    name,
    handle,
    pattern: new RegExp(`^${pattern.replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`),
  }));

  async function perform(call, req, body) {
    const route = routes.find(({ pattern }) => pattern.test(call.route)) ?? fail(404, 0, '404: Not Found');
    call.method = route.name;
    call.params = { ...(await readCallParams(req, body)), ...route.pattern.exec(call.route).groups };
    const fault = faults.find((f) => f.times > 0 && f.method === call.method && f.when(call.params));
    if (fault) {
      fault.times--;
      call.dropped = fault.drop;
      if (fault.status) throwFault(fault);
      if (fault.drop !== 'after') return undefined;
    }
    const isBot = !portal.tokenRevoked && /^Bot \S/.test(req.headers.authorization ?? '');
    if (!isBot && !call.params.token) fail(401, 0, '401: Unauthorized');
    return structuredClone(route.handle(call.params));
  }

  function reply(res, { dropped, status, response }) {
    if (dropped === 'silently') return;
    if (dropped) res.destroy();
    else if (status === 204) res.writeHead(204).end();
    else sendJson(res, status, response, status === 429 ? limitHeaders(response) : {});
  }

  const server = await serve(async (req, res, body) => {
    const path = decodeURIComponent(req.url.split('?')[0]);
    const upload = download(req.url);
    if (upload) {
      res.end(upload);
      return;
    }
    const route = `${req.method} ${path.replace(/^\/api\/v10/, '')}`;
    const call = { method: 'unknown', route, params: {}, at: performance.now() };
    calls.push(call);
    try {
      call.response = await perform(call, req, body);
      call.status = call.response === undefined ? 204 : 200;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      Object.assign(call, { status: error.status, response: error.body });
    }
    call.doneAt = performance.now();
    reply(res, call);
    notify();
  });

  return {
    ...server,
    calls,
    inject(fault) {
      if (!Object.hasOwn(table, fault.method)) throw new Error(`no route is named "${fault.method}"`);
      const live = { times: 1, when: () => true, ...fault };
      faults.push(live);
      return () => {
        live.times = 0;
      };
    },
  };
}
