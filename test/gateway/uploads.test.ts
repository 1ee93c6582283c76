import { expect, onTestFinished, test } from 'vitest';
import { fetchUpload } from '../../apps/gateway/uploads.js';
import { DownloadError } from '../../libs/channels/channel.js';
import { silentLog } from '../../libs/core/log.js';
import { openStore } from '../../libs/store/store.js';
import { gate } from '../support/bot.js';
import { createDatabase, query } from '../support/postgres.js';

const MIB = 2 ** 20;

test('downloads stay within their room whatever size they state, and a small one passes the large', async () => {
  const url = await createDatabase();
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  await query(url, `INSERT INTO session (id, platform, chat) VALUES ('s', 'telegram', '1')`);

  const slow = gate();
  const flight = { refused: 0, bytes: 0, peak: 0 };
  async function download({ ref }, maxBytes) {
    const bytes = Number(ref);
    if (bytes > maxBytes) {
      flight.refused++;
      throw new DownloadError('too_large', 'Too large.');
    }
    if (maxBytes > MIB) {
      flight.bytes += maxBytes;
      flight.peak = Math.max(flight.peak, flight.bytes);
      await slow.after();
      flight.bytes -= maxBytes;
    }
    return Buffer.alloc(bytes, 'a');
  }
  const config = { models: {}, limits: { fileMegabytes: 20 } };
  const gateway = { channel: { download }, config, store, log: silentLog, signal: new AbortController().signal };
  const send = (bytes, stated) =>
    fetchUpload(gateway, {
      sessionId: 's',
      file: { ref: String(bytes), name: 'a.txt', bytes: stated },
      hasShell: false,
    });

  const large = [20 * MIB, undefined, 5, 20 * MIB, undefined].map((stated) => send(2 * MIB, stated));
  await expect.poll(() => flight.refused).toBe(3);
  for (const stated of [100, undefined]) expect(await send(100, stated)).toMatchObject({ upload: { bytes: 100 } });
  slow.open();
  expect((await Promise.all(large)).map(({ upload }) => upload.bytes)).toEqual(Array(5).fill(2 * MIB));
  expect(flight.peak).toBe(40 * MIB);
  expect(await send(21 * MIB, undefined)).toEqual({ problem: expect.stringContaining('my limit is 20 MiB') });
});
