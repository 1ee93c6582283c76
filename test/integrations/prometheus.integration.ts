// The alert rules and the dashboard's queries, with a real promtool.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { pathOf } from './programs.js';

const RULES = resolve('deploy/prometheus/alerts.yml');
const { rules } = parse(readFileSync(RULES, 'utf8')).groups[0];

const promtool = async (...args) => (await promisify(execFile)(await pathOf('promtool'), args)).stdout;

async function saved(content) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-rules-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  await writeFile(join(dir, 'file.yml'), stringify(content));
  return join(dir, 'file.yml');
}

const steady = (value) => `${value}+0x30`;
const rising = (step) => `0+${step}x30`;
const fromMinute25 = (before, after) => `${before}+0x24 ${after}+0x5`;
const BORN_AT_MINUTE_25 = '_x25 1+0x5';

const SLACK = 'agate_messenger_up{instance="a",platform="slack"}';
const FAILED_SENDS = 'agate_sends_total{platform="slack",state="failed"}';
const JUDGE_ERRORS = 'agate_verdicts_total{verdict="verification_error"}';
const STOPS = 'agate_turns_total{outcome="stopped",detail="billing_error"}';
const REFUSALS = 'agate_webhook_refusals_total{webhook="alerts",status="401"}';
const LOOP = 'agate_event_loop_delay_seconds';

/** A sample a minute, of a fleet with a standby gateway, and with faults that lie in the past. */
const HEALTHY = {
  [SLACK]: steady(1),
  'agate_messenger_up{instance="b",platform="slack"}': steady(0),
  agate_database_up: steady(1),
  agate_database_read_only: steady(0),
  agate_queue_up: steady(1),
  agate_disk_nearly_full: steady(0),
  [`${LOOP}_count`]: rising(600),
  [`${LOOP}_bucket{le="0.1"}`]: rising(590),
  [`${LOOP}_bucket{le="1"}`]: rising(600),
  agate_queue_oldest_seconds: steady(5),
  agate_outbox_lag_seconds: steady(5),
  agate_answers_undelivered: steady(2),
  agate_models_down: steady(0),
  agate_review_oldest_seconds: steady(600),
  [FAILED_SENDS]: steady(3),
  'agate_sends_total{platform="slack",state="sent"}': rising(9),
  [JUDGE_ERRORS]: steady(3),
  'agate_verdicts_total{verdict="fail"}': rising(1),
  [STOPS]: steady(3),
  [REFUSALS]: steady(3),
  'agate_turns_total{outcome="stopped",detail="user_cancelled"}': BORN_AT_MINUTE_25,
  agate_cost_usd_total: rising(0.1),
};

const STALLED = '0+600x24 14999+600x5';
const counted = (alert, series) => [
  [alert, { [series]: fromMinute25(3, 4) }],
  [alert, { [series]: BORN_AT_MINUTE_25 }],
];

/** The one alert that fires at minute 30, if any, and what differs from the healthy fleet. */
const CASES = [
  [undefined, {}],
  [undefined, { [SLACK]: '1+0x28 0 0' }],
  [undefined, { agate_answers_undelivered: fromMinute25(2, 1) }],
  ['AgateGatewayMissing', { [SLACK]: '1', 'agate_messenger_up{instance="b",platform="slack"}': '0' }],
  ['AgateMessengerDown', { [SLACK]: fromMinute25(1, 0) }],
  ['AgateDatabaseDown', { agate_database_up: fromMinute25(1, 0) }],
  ['AgateDatabaseReadOnly', { agate_database_read_only: fromMinute25(0, 1) }],
  ['AgateQueueDown', { agate_queue_up: fromMinute25(1, 0) }],
  ['AgateDiskNearlyFull', { agate_disk_nearly_full: steady(1) }],
  ['AgateEventLoopStalled', { [`${LOOP}_bucket{le="1"}`]: STALLED }],
  ['AgateEventLoopStalled', { [`${LOOP}_bucket{le="1"}`]: '_', [`${LOOP}_bucket{le="1.0"}`]: STALLED }],
  ['AgateQueueSlow', { agate_queue_oldest_seconds: fromMinute25(0, 61) }],
  ['AgateRepliesLate', { agate_outbox_lag_seconds: fromMinute25(0, 121) }],
  ['AgateAnswerUndelivered', { agate_answers_undelivered: fromMinute25(2, 3) }],
  ['AgateModelDown', { agate_models_down: fromMinute25(0, 1) }],
  ['AgateReviewOverdue', { agate_review_oldest_seconds: steady(3601) }],
  ['AgateSpendingHigh', { agate_cost_usd_total: rising(2) }],
  ...counted('AgateSendsFailing', FAILED_SENDS),
  ...counted('AgateWebhookRefused', REFUSALS),
  ...counted('AgateJudgeFailing', JUDGE_ERRORS),
  ...counted('AgateTurnsFailing', STOPS),
];

test('promtool accepts the rules', async () => {
  expect(await promtool('check', 'rules', RULES)).toContain(`SUCCESS: ${rules.length} rules found`);
});

test('each alert fires for its own fault, and for no other', async () => {
  expect(CASES.map(([alert]) => alert)).toEqual(expect.arrayContaining(rules.map(({ alert }) => alert)));
  const tests = CASES.map(([alert, faults]) => ({
    interval: '1m',
    input_series: Object.entries({ ...HEALTHY, ...faults }).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '30m',
        exp_samples: alert ? [{ labels: `{alertname="${alert}"}`, value: 1 }] : [],
      },
    ],
  }));
  expect(await promtool('test', 'rules', await saved({ rule_files: [RULES], tests }))).toContain('SUCCESS');
});

test("promtool accepts the dashboard's queries", async () => {
  const { panels } = JSON.parse(readFileSync('deploy/grafana/dashboard.json', 'utf8'));
  const queries = panels
    .flatMap(({ targets }) => targets)
    .map(({ expr }, n) => ({ record: `query${n}`, expr: expr.replace(/\$__\w+/g, '5m') }));
  const file = await saved({ groups: [{ name: 'dashboard', rules: queries }] });
  expect(await promtool('check', 'rules', file)).toContain(`SUCCESS: ${queries.length} rules found`);
});
