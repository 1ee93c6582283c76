// A stand-in for Jev's API on loopback, at TypeSafe's root and at OpenRouter's (`/api`).
//
// `respond(request, n)` sees `{path, query, headers, key, bytes, model, state, questions}` and the call's number, from
// 1. It returns, or resolves to, one of these:
//   'supported'                  that option for each Choice question, with a probability of 0.8
//   {answers, usage}             a reply with exactly these answers
//   {status, body, headers}      exactly this response
import { sendJson, serve } from './http.js';

export const JEV_KEY = 'ts-test-jev-key';

export function chosen(choice, probability = 0.8, options = ['supported', 'contradicted', 'insufficient_evidence']) {
  const rest = (1 - probability) / (options.length - 1);
  const probabilities = Object.fromEntries(options.map((option) => [option, option === choice ? probability : rest]));
  return { type: 'choice', choice, confidence: 0.5, probabilities };
}

const answersTo = (questions, choice) =>
  Object.fromEntries(
    Object.entries(questions).map(([name, { criteria }]) => [name, chosen(choice, 0.8, Object.keys(criteria))]),
  );

function refusalOf({ path, key, bytes, model, state, questions = {} }) {
  if (!['/v1/systemone', '/api/v1/systemone'].includes(path)) return [404, 'Not found'];
  if (key !== JEV_KEY) return [401, `Invalid key ${key}`];
  if (bytes > 65_536) return [413, 'Request too large'];
  if (model !== (path.startsWith('/api') ? 'typesafe/jev-1.13' : 'jev-1.13.0')) return [404, 'Unknown model'];
  if (state === undefined || Object.keys(questions).length === 0) return [422, 'A state and questions are required'];
}

export async function startJev(respond = () => 'supported') {
  const requests = [];
  const server = await serve(async (req, res, body) => {
    const key = req.headers.authorization?.replace('Bearer ', '');
    const [path, query] = req.url.split('?');
    const request = { path, query, headers: req.headers, key, bytes: body.length, ...JSON.parse(body) };
    requests.push(request);
    const refusal = refusalOf(request);
    if (refusal) return sendJson(res, refusal[0], { error: { message: refusal[1] } });

    const reply = await respond(request, requests.length);
    if (reply.status) return res.writeHead(reply.status, reply.headers).end(reply.body);
    const { answers = answersTo(request.questions, reply), usage = { input_tokens: 300, output_tokens: 20 } } = reply;
    const isRouted = req.url.startsWith('/api');
    const routed = { id: 'gen-1', provider: 'TypeSafe', model: `${request.model}-20260901` };
    sendJson(res, 200, {
      ...(isRouted ? routed : { model: request.model }),
      usage: isRouted ? { ...usage, cost: 0.00002 } : usage,
      answers,
    });
  });
  return { ...server, requests, env: { TYPESAFE_API_KEY: JEV_KEY, TYPESAFE_BASE_URL: server.url } };
}
