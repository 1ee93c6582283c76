// The alert rules and the dashboard name only what /metrics can show.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createMetrics } from '../../apps/console/metrics.js';
import { outcome } from '../../libs/store/schemas/turns.js';

/** Prometheus adds this label to every series. */
const SCRAPED = 'instance';

/** The series of a process in which each kind of thing has happened, as `{name, labels}`. */
async function everySeries() {
  const metrics = createMetrics();
  const { reason } = outcome.options.find(({ shape }) => shape.kind.value === 'stopped').shape;
  const events = [
    { type: 'candidate', verdict: { kind: 'verification_error' } },
    { type: 'tool_call', status: 'ok' },
    { type: 'model_call', model: 'anthropic/main', role: 'main', inputTokens: 1, outputTokens: 1, usd: 1 },
    ...reason.options.map((reason) => ({ type: 'outcome', outcome: { kind: 'stopped', reason } })),
  ];
  metrics.received('slack');
  metrics.refused('alerts', 401);
  metrics.delivered('slack', { state: 'failed' });
  metrics.run(undefined, 0).committed(events.map((event) => ({ event })));
  const text = await metrics.render({
    backlog: new Proxy({}, { get: () => 0 }),
    messengers: { slack: { state: 'up' } },
    readOnly: false,
    isQueueUp: true,
    disk: { state: 'ok', freeBytes: 1 },
  });
  return [...text.matchAll(/^(\w+)(\S*) /gm)].map(([, name, labels]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map(([, label, value]) => [label, value])),
  }));
}

const series = await everySeries();
const { rules } = parse(readFileSync('deploy/prometheus/alerts.yml', 'utf8')).groups[0];
const { panels } = JSON.parse(readFileSync('deploy/grafana/dashboard.json', 'utf8'));

test.each([
  ...rules.map(({ alert, expr, annotations }) => [alert, expr, Object.values(annotations).join(' ')]),
  ...panels.flatMap(({ title, targets }) => targets.map(({ expr, legendFormat }) => [title, expr, legendFormat])),
])('%s names real metrics, labels and values', (_, query, words) => {
  for (const [name] of words.matchAll(/agate_\w+/g)) expect(series.map((each) => each.name)).toContain(name);

  const selectors = [...query.matchAll(/(agate_\w+)(\{.*?\})?/g)];
  expect(selectors).not.toEqual([]);
  const grouped = [...query.matchAll(/by \((.*?)\)/g)].flatMap(([, labels]) => labels.split(', '));
  const shown = [...words.matchAll(/\{\{ ?(?:\$labels\.)?(\w+)/g)].map(([, label]) => label);
  if (grouped.length > 0) expect(grouped).toEqual(expect.arrayContaining(shown));

  for (const [, name, matchers = ''] of selectors) {
    const found = series.filter((each) => each.name === name).map(({ labels }) => labels);
    expect(found, name).not.toEqual([]);
    expect([SCRAPED, ...Object.keys(found[0])]).toEqual(expect.arrayContaining([...grouped, ...shown]));
    for (const [, label, values] of matchers.matchAll(/(\w+)=~?"(.*?)"/g)) {
      const wanted = values.split('|').map((value) => (label === 'le' ? String(Number(value)) : value));
      expect(found.map((labels) => labels[label])).toEqual(expect.arrayContaining(wanted));
    }
  }
});
