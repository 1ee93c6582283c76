import { type Attachment, DownloadError } from '../../libs/channels/channel.js';
import { messageOf } from '../../libs/core/errors.js';
import { IMAGE_TYPES } from '../../libs/core/messages.js';
import { head } from '../../libs/core/text.js';
import { withDeadline } from '../../libs/core/time.js';
import { saveFile } from '../../libs/store/files.js';
import type { Upload } from '../../libs/store/records.js';
import { imageOf, isPdf, isText } from '../../libs/tools/files/content.js';
import { FILE_BYTES } from '../../libs/tools/files/workspace.js';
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

async function mediaTypeOf(data: Buffer): Promise<string> {
  if (isPdf(data)) return 'application/pdf';
  if (isText(data)) return 'text/plain';
  const { fileTypeFromBuffer } = await import('file-type');
  return (await fileTypeFromBuffer(data).catch(() => undefined))?.mime ?? 'application/octet-stream';
}

async function whyUnreadable(data: Buffer, mediaType: string): Promise<string | undefined> {
  if (mediaType === 'text/plain' || mediaType === 'application/pdf') return undefined;
  const imageType = IMAGE_TYPES.find((type) => type === mediaType);
  if (!imageType) return 'I take UTF-8 text, PDFs, and PNG, JPEG, GIF and WebP images.';
  return imageOf(data, imageType).then(() => undefined, messageOf);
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

  const tooLarge = refuse(`It is too large: my limit is ${FILE_BYTES / 2 ** 20} MiB.`);
  if ((file.bytes ?? 0) > FILE_BYTES) return tooLarge;
  let data: Buffer;
  try {
    const deadline = { timeoutMs: DOWNLOAD_TIMEOUT_MS, signal };
    data = Buffer.from(await withDeadline(deadline, (each) => channel.download(file, FILE_BYTES, each)));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof DownloadError && error.kind === 'too_large') return tooLarge;
    log.warn({ sessionId }, `A file could not be downloaded. ${messageOf(error)}`);
    return refuse('It could not be downloaded. Send it again, or tell the operator.');
  }

  const mediaType = await mediaTypeOf(data);
  const why = file.voice || hasShell ? undefined : await whyUnreadable(data, mediaType);
  return why
    ? refuse(why)
    : { upload: { ...(await saveFile(store, sessionId, name, data)), mediaType, voice: file.voice } };
}
