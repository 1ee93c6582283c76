// One run: set the stage, play the plan, let it settle, and judge what was seen.
import { setMaxListeners } from 'node:events';
import { cp, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { group, sort } from 'd3-array';
import { silentLog } from '../../libs/core/log.js';
import { operatorSchedule } from '../../libs/schedules/operator.js';
import { addSchedule } from '../../libs/store/schedules.js';
import { openStore } from '../../libs/store/store.js';
import { applyBreak } from './breaks.js';
import { startChats } from './chats.js';
import { check } from './check.js';
import { FAULTS } from './faults.js';
import { startFleet } from './fleet.js';
import { openJournal } from './journal.js';
import { LIST_LENGTH, POLICY, requestFor } from './kinds.js';
import { planFor } from './plan.js';
import { createReviewer } from './reviewer.js';
import { startScript } from './script.js';
import { createSender } from './sender.js';

const START_MS = 90_000;
const LOOK_EVERY_MS = 250;
const RETRY_FOR_MINUTES = 10;

const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

function configFor({ messages, seconds }, chats, effectsFile) {
  const ruled = (verdict) => Object.keys(POLICY).flatMap((tool) => (POLICY[tool] === verdict ? `world__${tool}` : []));
  const server = [inCheckout('bench/chaos/effects-server.js'), effectsFile];
  // Enough for the steady flow of effects, so that a queue for the lock ends.
  const concurrency = Math.min(1000, 1 + Math.ceil(messages / seconds / 2));
  return {
    models: { main: 'anthropic/main', judge: 'anthropic/judge', retryFor: `${RETRY_FOR_MINUTES}m` },
    console: { port: 0 },
    bindings: chats.bindings,
    webhooks: chats.webhooks,
    review: chats.messengers.telegram.review,
    limits: { messagesPerMinute: 1_000_000 },
    mcp: { world: { command: process.execPath, args: server, effect: 'mutate', concurrency } },
    hooks: [inCheckout('bench/chaos/name-principal.js'), inCheckout('bench/chaos/kill-worker.js')],
    agents: {
      default: { tools: { allow: [...ruled('allow'), 'delegate_task'], ask: ruled('ask'), deny: ruled('deny') } },
    },
  };
}

function timekeeper(signal) {
  setMaxListeners(0, signal);
  const sleep = (ms) => setTimeout(Math.max(0, ms), undefined, { signal });
  const tails = new Map();
  return {
    sleep,
    /** Gives the first truthy `look()`, or undefined once the time is up. */
    async until(look, timeoutMs, everyMs = 20) {
      for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(everyMs)) {
        const value = look();
        if (value) return value;
      }
    },
    alone(target, task) {
      tails.set(target, (tails.get(target) ?? Promise.resolve()).then(task));
      return tails.get(target);
    },
  };
}

async function setStage(dir, options, plan, defer) {
  // Beside dist/, so that it finds node_modules. A build during the run cannot change it.
  const dist = await mkdtemp(inCheckout('.drill-'));
  defer(() => rm(dist, { recursive: true }));
  await cp(inCheckout('dist'), dist, { recursive: true });
  if (options.break) await applyBreak(dist, options.break);

  const chats = await startChats(plan);
  defer(chats.close);
  const script = await startScript();
  defer(script.close);
  const [effects, kills] = ['effects.jsonl', 'kills.jsonl'].map((name) => openJournal(join(dir, name)));
  defer(effects.close);
  defer(kills.close);
  await writeFile(join(dir, 'agate.yaml'), JSON.stringify(configFor(options, chats, effects.path)));
  // A break edits the compiled modules. The bundle, which is what users run, starts more quickly.
  const program = join(dist, options.break ? 'apps/cli/main.js' : 'bin/agate.js');
  const envs = { gatewayEnv: chats.env, workerEnv: script.env };
  const fleet = await startFleet({ dist, program, dir, workerCount: options.workers, ...envs, kills, defer });
  const reviewer = createReviewer(chats, effects.entries);
  return { dir, chats, script, effects: effects.entries, kills: kills.entries, fleet, reviewer };
}

const evidenceOf = ({ chats, script, reviewer, effects, kills }) => ({
  conversations: chats.conversations(),
  senders: chats.senders,
  turns: script.turns,
  judgments: script.judgments,
  passes: script.passes,
  cards: chats.desks.cards().filter(({ review }) => review),
  decisions: reviewer.decisions(),
  effects: effects(),
  policy: POLICY,
  kills: kills(),
  failedTasks: script.failedTasks(),
  outages: script.outages,
  retryForMs: RETRY_FOR_MINUTES * 60_000,
  listLength: LIST_LENGTH,
});

/** Stores one-off schedules as `agate schedules add` would, but without a process for each. */
async function addSchedules({ chats, fleet }, schedules) {
  const store = openStore(fleet.postgres.url, silentLog);
  for (const request of schedules) {
    const nextAt = new Date(Date.now() + request.atMs);
    const schedule = {
      chat: chats.chatFor(request),
      prompt: requestFor(request),
      timing: { at: nextAt.toISOString() },
      agent: 'default',
    };
    await addSchedule(store, {
      ...operatorSchedule({ timezone: 'UTC' }, 'cli', `run-${request.id.slice(1)}`, schedule),
      nextAt,
    });
  }
  await store.close();
}

async function play(world, { messages, commands, faults, schedules }, report) {
  await addSchedules(world, schedules);
  const startedAt = performance.now();
  const reach = ({ atMs }) => world.sleep(startedAt + atMs - performance.now());

  const send = createSender(world.fleet, world.sleep);
  const written = messages.filter(({ webhook }) => !webhook);
  const alerts = messages.filter(({ webhook }) => webhook);
  async function talk() {
    for (const said of sort([...written, ...commands], ({ atMs }) => atMs)) {
      await reach(said);
      if (said.kind) world.chats.say(said);
      else world.chats.command(said);
    }
  }
  async function alert(sequence) {
    for (const said of sequence) {
      await reach(said);
      world.chats.expect(said);
      await send(said);
    }
  }
  async function strike(fault) {
    await reach(fault);
    report(fault.kind);
    await FAULTS[fault.kind]?.(world, ...fault.dice);
  }
  const sequences = group(alerts, ({ webhook }) => webhook).values();
  await Promise.all([talk(), ...[...sequences].map(alert), ...faults.map(strike)]);
}

/** Waits until no message lacks an outcome, and then drains the fleet, so that what is still on its way is seen. */
async function settle(world, { patience, messages }) {
  const isOwed = () => check(evidenceOf(world)).breaches.some(({ what }) => what.includes('no outcome'));
  // A look takes time in line with the run's size, and the links stand still meanwhile.
  await world.until(() => !isOwed(), patience * 1000, Math.max(2 * LOOK_EVERY_MS, messages));
  for (const members of [world.fleet.workers, world.fleet.gateways]) {
    await Promise.race([Promise.all(members.map((each) => each.stop())), world.sleep(20_000)]);
  }
}

/**
 * Gives `{breaches, repeats, crashes, evidence}`. After a failure, or with `keep`, it also gives `dir`, which holds the
 * database, the logs and the evidence. `report` is told of each step, and `signal` ends the run early.
 */
export async function runDrill(options, { report = () => {}, signal } = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'agate-drill-'));
  const ended = new AbortController();
  const time = timekeeper(AbortSignal.any([ended.signal, signal ?? []].flat()));
  const plan = planFor(options);
  const cleanUps = [];
  let world;
  try {
    world = { ...time, ...(await setStage(dir, options, plan, (cleanUp) => cleanUps.push(cleanUp))) };
    const isUp = () => world.chats.connected() && world.fleet.members.every((each) => each.isRunning());
    if (!(await time.until(isUp, START_MS))) throw new Error(`The fleet did not start. Its logs are in ${dir}.`);
    report('the fleet is up');

    const reviewing = time.until(world.reviewer.look, Number.POSITIVE_INFINITY, LOOK_EVERY_MS);
    await Promise.race([play(world, plan, report), reviewing]);
    report('all is sent, and every fault has passed');
    await Promise.race([settle(world, options), reviewing]);
  } finally {
    ended.abort();
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }

  const evidence = evidenceOf(world);
  const result = { ...check(evidence), crashes: world.fleet.crashes, evidence };
  if (options.keep || result.breaches.length > 0 || result.crashes.length > 0) {
    await writeFile(join(dir, 'evidence.json'), JSON.stringify(evidence));
    return { ...result, dir };
  }
  await rm(dir, { recursive: true });
  return result;
}
