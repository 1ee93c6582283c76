import { openByteBudget } from '../core/byte-budget.js';
import type { StoredFile } from '../core/content.js';
import { type ContentPart, textOf, textPart } from '../core/messages.js';
import { withDeadline } from '../core/time.js';
import type { Observation } from '../core/verdict.js';
import { mediaTypeOf } from '../documents/media-type.js';
import { readDocument } from '../documents/read.js';
import { UnreadableDocument } from '../documents/reading.js';
import { loadFile } from '../store/files.js';
import { ATTACHED_FILE, type AttachedImage } from '../verify/judge.js';
import type { Claim } from './claim.js';

const MAX_IMAGES = 20;
/** Of all images as sent, and well within what a provider takes in one request. */
export const IMAGE_BYTES = 20_000_000;

/** What the files of an answer hold, for its judge. */
export interface Attachments {
  /** One for each file, with as much of its text as one reading gives, or with why it cannot be read. */
  observations: Observation[];
  images: AttachedImage[];
  /** Why the files cannot be put before a judge, if they cannot. */
  unshown?: string;
}

const unshown = (why: string): Attachments => ({ observations: [], images: [], unshown: why });

export const bytesOf = (images: readonly AttachedImage[]): number =>
  images.reduce((sum, { image }) => sum + image.base64.length, 0);

const reading = openByteBudget({ largeMiB: 20 });

async function contentOf(
  claim: Claim,
  { id, name }: StoredFile,
  signal: AbortSignal,
): Promise<ContentPart[] | { cause: string; isImage: boolean }> {
  const data = await loadFile(claim.store, claim.sessionId, id);
  if (!data) throw new Error(`The file ${id} is not in the store`);
  try {
    return (await readDocument(data, { name, signal })).parts;
  } catch (error) {
    if (!(error instanceof UnreadableDocument)) throw error;
    return { cause: claim.redact(error.message), isImage: (await mediaTypeOf(data)).startsWith('image/') };
  }
}

async function readEach(claim: Claim, files: readonly StoredFile[], signal: AbortSignal): Promise<Attachments> {
  const observations: Observation[] = [];
  const images: AttachedImage[] = [];
  for (const file of files) {
    const name = claim.redact(file.name);
    const parts = await reading(file.bytes, signal, () => contentOf(claim, { ...file, name }, signal));
    if ('cause' in parts) {
      const { cause, isImage } = parts;
      // The chat may show a picture that the reader refuses, and no other evidence can say how it looks.
      if (isImage) return unshown(`An image in the answer could not be read. ${cause}`);
      const result = `This file could not be read, so its content is unchecked. ${cause}`;
      observations.push({ tool: ATTACHED_FILE, input: name, result, isError: true });
      continue;
    }
    const shown = parts.map((part) => (part.type === 'image' ? textPart('[An image]') : part));
    const result = claim.redact(textOf(shown));
    observations.push({ tool: ATTACHED_FILE, input: name, result, isError: false });
    images.push(...parts.filter((part) => part.type === 'image').map((image) => ({ file: name, image })));
    if (images.length > MAX_IMAGES || bytesOf(images) > IMAGE_BYTES)
      return unshown(
        `The answer's files hold more images than a judge is shown (${MAX_IMAGES}, or ${IMAGE_BYTES / 1e6} MB).`,
      );
  }
  return { observations, images };
}

/** Reads the stored bytes, which are what the chat would get. Rejects only when the turn's signal aborts. */
export async function readAttachments(
  claim: Claim,
  files: readonly StoredFile[],
  timeoutMs: number,
): Promise<Attachments> {
  if (files.length === 0) return { observations: [], images: [] };
  try {
    return await withDeadline({ timeoutMs, signal: claim.signal }, (signal) => readEach(claim, files, signal));
  } catch (err) {
    claim.signal.throwIfAborted();
    claim.log.error({ err }, "An answer's files could not be read for the judge, so it is held");
    return unshown("Reading the answer's files for the judge failed, or took too long.");
  }
}
