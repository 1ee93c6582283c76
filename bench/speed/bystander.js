// How long a plain question waits beside each heavy load, against how long it waits when all is calm.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startOffice } from '../../test/tools/office-server.js';
import { median, onStage, users } from './stage.js';
import { startUploads } from './uploads.js';

const MODEL_MS = 1000;
const QUESTIONS = 5;
/** The first question comes once the load has got going. */
const LEAD_MS = 1000;

const HUGE_LIST = Array.from({ length: 7000 }, (_, n) => `- item ${n} of a **long** list`)
  .join('\n')
  .slice(0, 196_000);
const PAYMENT = { toolCalls: [{ name: 'office__pay', input: {} }] };

/** Has these people write, and the main model answer them with `reply`. */
function ask(stage, count, reply) {
  const { respond } = stage.model;
  stage.model.respond = (request) =>
    request.model === 'main' && request.messages.at(-1).text.includes('heavy') ? reply : respond(request);
  for (const userId of users(count)) stage.telegram.pushMessage({ userId, text: 'heavy' });
}

/** Agate starts its own Postgres again. Gives once it has answered on the new one. */
async function restartPostgres(stage) {
  const pid = Number.parseInt(await readFile(join(stage.dir, '.agate/postgres/data/postmaster.pid'), 'utf8'), 10);
  process.kill(pid, 'SIGINT');
  await sleep(200);
  await stage.time(2);
}

/** More turns than there are lanes. Gives once each has made its call, and so the queue has formed. */
async function queueForLock(stage) {
  const before = stage.model.requests.length;
  ask(stage, 100, PAYMENT);
  await stage.model.waitFor(() => stage.model.requests.length >= before + 100, 60_000);
}

const LOADS = {
  'ten answers of 196 KB': (stage) => ask(stage, 10, { text: HUGE_LIST }),
  '100 turns that queue for a lock': queueForLock,
  'that queue, after seven restarts of Postgres': async (stage) => {
    await queueForLock(stage);
    for (let restarts = 0; restarts < 7; restarts++) await restartPostgres(stage);
  },
  '100 turns that met 4 s of 529s': async (stage) => {
    const { respond } = stage.model;
    stage.model.respond = () => ({ status: 529, delayMs: 0 });
    users(100).map(stage.send);
    await sleep(4000);
    stage.model.respond = respond;
  },
  'twenty uploads of 20 MiB': (stage) => startUploads(stage),
};

async function waitsMs(stage) {
  const waits = [];
  while (waits.length < QUESTIONS) waits.push(await stage.time(10 + waits.length));
  return waits;
}

/** A row for each load: the longest of five questions in a row, against their median when calm. */
export async function bystanders() {
  const office = await startOffice();
  office.tools.pay = () => sleep(1000, 'paid');
  const results = [];
  try {
    for (const [load, begin] of Object.entries(LOADS)) {
      const measure = async (stage) => {
        stage.start();
        await stage.time(1);
        stage.model.delayMs = MODEL_MS;
        const calmMs = median(await waitsMs(stage));
        await begin(stage);
        await sleep(LEAD_MS);
        const worstMs = Math.max(...(await waitsMs(stage)));
        return {
          what: `A bystander beside ${load}, ms`,
          agate: worstMs,
          floor: calmMs,
          figure: worstMs / calmMs,
          most: 2,
        };
      };
      results.push(await onStage('agate', measure, office.config()));
    }
  } finally {
    office.close();
  }
  return results;
}
