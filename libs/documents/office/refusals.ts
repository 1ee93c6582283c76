import { clip } from '../../core/text.js';
import { UnreadableDocument } from '../reading.js';

export const MEBIBYTE = 2 ** 20;

export const damaged = (cause: string): UnreadableDocument =>
  new UnreadableDocument(`The file is damaged and cannot be read (${clip(cause.replace(/\.$/, ''), 200)}).`);

export const encrypted = (): UnreadableDocument =>
  new UnreadableDocument('The file is encrypted. Send a copy that has no password or other protection.');

export const pastLimit = (limit: number, unit: string): UnreadableDocument =>
  new UnreadableDocument(
    `The file is too large to read: it is past the limit of ${limit.toLocaleString('en')} ${unit}.`,
  );
