// Agate beside the floor bot, on the same stand-ins and in the same run.
import { setTimeout as sleep } from 'node:timers/promises';
import { median, onStage, users } from './stage.js';

const SETTLE_MS = 10_000;

function firstReplyMs(stage) {
  const waiting = stage.time(1);
  stage.start();
  return waiting;
}

async function overheadMs(stage) {
  await firstReplyMs(stage);
  await sleep(SETTLE_MS);
  const times = [];
  while (times.length < 30) {
    times.push(await stage.time(1));
    await sleep(1100);
  }
  return median(times);
}

async function burst(stage) {
  const startMs = await firstReplyMs(stage);
  await sleep(SETTLE_MS);
  const memoryMiB = stage.memoryMiB();
  stage.model.delayMs = 200;
  return { startMs, memoryMiB, burstMs: await stage.time(...users(200)) };
}

async function crash(stage) {
  const { model } = stage;
  await firstReplyMs(stage);
  const promptBytes = model.requests.reduce((sum, { bytes }) => sum + bytes, 0);
  model.delayMs = 120_000;
  const turns = users(20).map(stage.send);
  if (!(await model.waitFor(() => model.inFlight === 20, 60_000)))
    throw new Error('The turns did not reach the model.');
  await sleep(1000);
  await stage.bot.kill();

  model.delayMs = 3000;
  const restartedAt = performance.now();
  stage.start();
  const recoveryMs = (await stage.answered(turns)) - restartedAt;
  await sleep(5000);
  if (turns.some((turn) => stage.replies(turn).length !== 1)) throw new Error('A turn was answered twice.');
  return { promptBytes, recoveryMs };
}

export async function targets() {
  const figures = {};
  for (const name of ['floor', 'agate']) {
    const bursts = [];
    while (bursts.length < 3) bursts.push(await onStage(name, burst));
    const middle = (key) => [key, median(bursts.map((each) => each[key]))];
    figures[name] = {
      ...Object.fromEntries(Object.keys(bursts[0]).map(middle)),
      overheadMs: await onStage(name, overheadMs),
    };
  }
  const { floor, agate } = figures;
  const { promptBytes, recoveryMs } = await onStage('agate', crash);
  const beside = (what, key, most) => ({
    what,
    agate: agate[key],
    floor: floor[key],
    figure: agate[key] / floor[key],
    most,
  });
  return [
    beside('Median overhead of a turn, ms', 'overheadMs', 5),
    beside('A burst of 200, ms', 'burstMs', 2.5),
    beside('First start to first reply, ms', 'startMs', 15),
    beside('Memory before the burst, MiB', 'memoryMiB', 5),
    { what: '20 turns cut by SIGKILL, all answered once, s', figure: recoveryMs / 1000, most: 6 },
    { what: 'Bytes sent to models for a first "hi"', figure: promptBytes, most: 10_000 },
  ];
}
