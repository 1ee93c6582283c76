import { once } from 'node:events';
import { type Channel, DownloadError } from '../../../libs/channels/channel.js';
import { plainText } from '../../../libs/channels/markdown/plain.js';
import type { Platform } from '../../../libs/core/address.js';
import { newId } from '../../../libs/core/ids.js';

/** The far end of the real outbox and gateway: a chat that keeps what it is sent, by message id, in `received`. */
export const sinkInto = (platform: Platform, received: Map<string, string>): Channel => ({
  platform,
  async run(_, signal) {
    if (!signal.aborted) await once(signal, 'abort');
  },
  health: () => ({ state: 'up' }),
  async send(_, part) {
    const id = newId();
    received.set(id, part.kind === 'message' ? plainText(part.doc) : `(the file ${part.name})`);
    return id;
  },
  edit: async (_, id, { doc }) => void received.set(id, plainText(doc)),
  remove: async (_, id) => void received.delete(id),
  showBusy: async () => {},
  history: async () => [],
  isMember: async () => new Map(),
  download: () => Promise.reject(new DownloadError('unreadable', 'The user of a trial sends no files.')),
});
