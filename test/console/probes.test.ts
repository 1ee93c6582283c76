import { expect } from 'vitest';
import { sendJson, serve } from '../fakes/http.js';
import { callsOnce, FINAL_FAIL, test } from '../support/bot.js';

const consoleOf = (s) => /"console":"([^"]+)"/.exec(s.bot.log())[1];

test('readiness follows the messenger, and liveness does not', async ({ startBot }) => {
  const s = await startBot();
  const get = (path) => fetch(consoleOf(s) + path);
  await s.until(async () => (await get('/readyz')).ok);
  s.server.outage();
  await s.until(async () => (await get('/readyz')).status === 503);
  expect(await (await get('/readyz')).json()).toEqual({ database: 'up', telegram: 'down' });
  expect((await get('/healthz')).ok).toBe(true);
});

test('metrics count outcomes, verdicts and tokens, and show what waits', async ({ startBot }) => {
  const s = await startBot();
  const place = s.open('hello');
  await s.sees(place, 'answer1');
  s.judge = () => FINAL_FAIL;
  s.say(place, 'again');
  await s.card('Approve');
  await s.settled();
  const lines = (await (await fetch(`${consoleOf(s)}/metrics`)).text()).split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([
      'agate_messages_total{platform="telegram"} 2',
      'agate_turns_total{outcome="answered",detail="judge"} 1',
      'agate_verdicts_total{verdict="fail"} 1',
      'agate_queue_depth 0',
      'agate_reviews_open 1',
      expect.stringMatching(/^agate_sends_total\{platform="telegram",state="sent"\} [1-9]/),
      expect.stringMatching(/^agate_tokens_total\{model="anthropic\/judge",role="judge",direction="input"\} [1-9]/),
    ]),
  );
});

test('one trace follows a message from a gateway through a worker and back, and no text is in it or in the logs', async ({
  startBot,
  onTestFinished,
}) => {
  const spans = [];
  const collector = await serve((_req, res, body) => {
    spans.push(...JSON.parse(body).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((each) => each.spans)));
    sendJson(res, 200, {});
  });
  onTestFinished(collector.close);
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
  const s = await startBot('telegram', { start: false, env, main: callsOnce(['list_files', {}]) });
  const processes = [s.spawn(['gateway']), s.spawn(['worker'])];
  await s.sees(s.open('private words'), 'alldone');
  await s.settled();
  await Promise.all(processes.map((each) => each.stop()));

  const nameOf = (id) => spans.find(({ spanId }) => spanId === id)?.name ?? 'root';
  expect(spans.map(({ name, parentSpanId }) => `${nameOf(parentSpanId)} > ${name}`).sort()).toEqual([
    'invoke_agent default > chat judge',
    'invoke_agent default > chat main',
    'invoke_agent default > chat main',
    'invoke_agent default > execute_tool list_files',
    'receive telegram > invoke_agent default',
    'receive telegram > send telegram',
    'root > receive telegram',
  ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(JSON.stringify([spans, processes.map((each) => each.log())])).not.toMatch(/private words|alldone/);
});
