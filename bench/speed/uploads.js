// Twenty people who each upload 20 MiB at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { treeOf } from '../../test/support/agate-process.js';
import { onStage, pssMiB, users } from './stage.js';

const PEOPLE = 20;
const FILE_MIB = 20;
const SETTLE_MS = 10_000;
const SAMPLE_EVERY_MS = 50;

/** A log file. Each person's differs from the others'. */
const logOf = (userId) =>
  Buffer.alloc(FILE_MIB * 2 ** 20, `2026-01-01T00:00:00Z user=${userId} GET /orders 200 in 12 ms\n`);

/** Sends the uploads to a stage whose bot is running, and gives their turns, for `stage.answered`. */
export function startUploads(stage, contentOf = logOf) {
  const files = users(PEOPLE, 7000).map((userId) => ({ userId, data: contentOf(userId) }));
  return files.map(({ userId, data }) => {
    const token = `tok${userId}000x`;
    const { at } = stage.telegram.pushMessage({ userId, text: `hi ${token}`, file: { name: 'upload', data } });
    return { userId, token, sentAt: at };
  });
}

/** A parser or a backend of Postgres may end while it is being measured. */
function memoryMiB({ bot }) {
  return treeOf(bot.pid).reduce((sum, pid) => {
    try {
      return sum + pssMiB([pid]);
    } catch {
      return sum;
    }
  }, 0);
}

/** The peak memory that the uploads add to Agate and its Postgres, as a row of the benchmark's table. */
export function uploadMemory(contentOf = logOf) {
  return onStage('agate', async (stage) => {
    const first = stage.time(1);
    stage.start();
    await first;
    await sleep(SETTLE_MS);
    const before = memoryMiB(stage);
    let peak = before;
    const sampler = setInterval(() => (peak = Math.max(peak, memoryMiB(stage))), SAMPLE_EVERY_MS);
    await stage.answered(startUploads(stage, contentOf)).finally(() => clearInterval(sampler));
    const attached = stage.model.requests.filter(
      ({ model, messages }) => model === 'main' && messages.at(-1).text.includes('[Attached: '),
    );
    if (attached.length !== PEOPLE) throw new Error(`Only ${attached.length} uploads reached the model.`);
    const added = peak - before;
    const what = `Memory added by ${PEOPLE} uploads of ${FILE_MIB} MiB, MiB, against their size`;
    return { what, agate: added, figure: added / (PEOPLE * FILE_MIB), most: 1 };
  });
}
