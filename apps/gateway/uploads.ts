import { type Attachment, DownloadError } from '../../libs/channels/channel.js';
import { openByteBudget, SMALL_FILE_BYTES } from '../../libs/core/byte-budget.js';
import { messageOf } from '../../libs/core/errors.js';
import { head } from '../../libs/core/text.js';
import { withDeadline } from '../../libs/core/time.js';
import { mediaTypeOf } from '../../libs/documents/media-type.js';
import { isPlainText, readDocument } from '../../libs/documents/read.js';
import { UnreadableDocument } from '../../libs/documents/reading.js';
import { saveFile } from '../../libs/store/files.js';
import type { Upload } from '../../libs/store/records.js';
import type { ActiveGateway } from './active.js';

const DOWNLOAD_TIMEOUT_MS = 60_000;
const NAME_CHARACTERS = 60;

export type Fetched = { upload: Upload } | { problem: string };

interface Wanted {
  sessionId: string;
  file: Attachment;
  /** An agent with a shell can open what no model reads. */
  hasShell: boolean;
}

const downloads = openByteBudget({ largeMiB: 40 });
/** A parser takes several times a file's size. */
const inspections = openByteBudget({ largeMiB: 20 });

/** One harmless path segment that keeps its extension. */
export function safeName(given: string): string {
  const name = given
    .toWellFormed()
    .replace(/[\p{C}/\\]/gu, '_')
    .trim()
    .replace(/^\.+/, '');
  const extension = /\.\w{1,10}$/.exec(name)?.[0] ?? '';
  return (head(name.slice(0, name.length - extension.length), NAME_CHARACTERS) || 'file') + extension;
}

/** Reads the start of a file, so that its sender hears at once if it is encrypted, damaged or of an unknown format. */
async function inspect(
  data: Uint8Array,
  name: string,
  signal: AbortSignal,
): Promise<{ mediaType: string; why?: string }> {
  if (await isPlainText(data, { name })) return { mediaType: 'text/plain' };
  try {
    return { mediaType: (await readDocument(data, { name, range: { to: 1 }, signal })).mediaType };
  } catch (error) {
    if (!(error instanceof UnreadableDocument)) throw error;
    return { mediaType: await mediaTypeOf(data), why: error.message };
  }
}

const refusal = (file: Attachment, why: string): Fetched => ({
  problem: `I can't read ${safeName(file.name)}. ${why}`,
});

/** Downloads a file of at most `maxBytes`, judges it by its content and stores it. Gives the error if it is larger. */
async function take(
  { channel, store, log, signal }: ActiveGateway,
  { sessionId, file, hasShell }: Wanted,
  maxBytes: number,
): Promise<Fetched | DownloadError> {
  let data: Uint8Array;
  try {
    const deadline = { timeoutMs: DOWNLOAD_TIMEOUT_MS, signal };
    data = await withDeadline(deadline, (each) => channel.download(file, maxBytes, each));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof DownloadError && error.kind === 'too_large') return error;
    log.warn({ sessionId }, `A file could not be downloaded. ${messageOf(error)}`);
    return refusal(file, 'It could not be downloaded. Send it again, or tell the operator.');
  }

  const name = safeName(file.name);
  const { mediaType, why } = file.voice
    ? { mediaType: await mediaTypeOf(data) }
    : await inspections(data.length, signal, () => inspect(data, name, signal));
  return why && !hasShell
    ? refusal(file, why)
    : { upload: { ...(await saveFile(store, sessionId, name, data)), mediaType, voice: file.voice } };
}

/** Takes a file in once there is room for it in memory. */
export async function fetchUpload(gateway: ActiveGateway, wanted: Wanted): Promise<Fetched> {
  const { config, signal } = gateway;
  const { file } = wanted;
  if (file.voice && !config.models.transcribe)
    return { problem: "I can't listen to voice notes here. Please type it." };

  const maxBytes = config.limits.fileMegabytes * 2 ** 20;
  const tooLarge = refusal(file, `It is too large: my limit is ${config.limits.fileMegabytes} MiB.`);
  if ((file.bytes ?? 0) > maxBytes) return tooLarge;

  // A download never outgrows its room. One whose size was missing or wrong starts again, with room for any file.
  const within = (bytes: number): Promise<Fetched | DownloadError> =>
    downloads(bytes, signal, () => take(gateway, wanted, bytes));
  const expected = Math.min(Math.max(file.bytes ?? 0, SMALL_FILE_BYTES), maxBytes);
  let taken = await within(expected);
  if (taken instanceof DownloadError && expected < maxBytes) taken = await within(maxBytes);
  if (!(taken instanceof DownloadError)) return taken;
  // If a file of a known size gets this far, it is the messenger's own limit that it has met.
  return file.bytes ? refusal(file, taken.message) : tooLarge;
}
