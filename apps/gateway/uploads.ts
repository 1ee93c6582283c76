import { type Attachment, DownloadError } from '../../libs/channels/channel.js';
import { messageOf } from '../../libs/core/errors.js';
import { head } from '../../libs/core/text.js';
import { withDeadline } from '../../libs/core/time.js';
import { mediaTypeOf } from '../../libs/documents/media-type.js';
import { readDocument } from '../../libs/documents/read.js';
import { UnreadableDocument } from '../../libs/documents/reading.js';
import { saveFile } from '../../libs/store/files.js';
import type { Upload } from '../../libs/store/records.js';
import type { ActiveGateway } from './active.js';

const DOWNLOAD_TIMEOUT_MS = 60_000;
const NAME_CHARACTERS = 60;

export type Fetched = { upload: Upload } | { problem: string };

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
async function inspect(data: Buffer, name: string, signal: AbortSignal): Promise<{ mediaType: string; why?: string }> {
  try {
    return { mediaType: (await readDocument(data, { name, range: { to: 1 }, signal })).mediaType };
  } catch (error) {
    if (!(error instanceof UnreadableDocument)) throw error;
    return { mediaType: await mediaTypeOf(data), why: error.message };
  }
}

/** Downloads a file and judges it by its content. An agent with a shell can open what no model reads. */
export async function fetchUpload(
  gateway: ActiveGateway,
  sessionId: string,
  file: Attachment,
  hasShell: boolean,
): Promise<Fetched> {
  const { channel, config, store, log, signal } = gateway;
  const name = safeName(file.name);
  const refuse = (why: string): Fetched => ({ problem: `I can't read ${name}. ${why}` });
  if (file.voice && !config.models.transcribe)
    return { problem: "I can't listen to voice notes here. Please type it." };

  const maxBytes = config.limits.fileMegabytes * 2 ** 20;
  const tooLarge = refuse(`It is too large: my limit is ${config.limits.fileMegabytes} MiB.`);
  if ((file.bytes ?? 0) > maxBytes) return tooLarge;
  let data: Buffer;
  try {
    const deadline = { timeoutMs: DOWNLOAD_TIMEOUT_MS, signal };
    data = Buffer.from(await withDeadline(deadline, (each) => channel.download(file, maxBytes, each)));
  } catch (error) {
    signal.throwIfAborted();
    // If a file of a known size gets this far, it is the messenger's own limit that it has met.
    if (error instanceof DownloadError && error.kind === 'too_large')
      return file.bytes ? refuse(error.message) : tooLarge;
    log.warn({ sessionId }, `A file could not be downloaded. ${messageOf(error)}`);
    return refuse('It could not be downloaded. Send it again, or tell the operator.');
  }

  const { mediaType, why } = file.voice ? { mediaType: await mediaTypeOf(data) } : await inspect(data, name, signal);
  return why && !hasShell
    ? refuse(why)
    : { upload: { ...(await saveFile(store, sessionId, name, data)), mediaType, voice: file.voice } };
}
