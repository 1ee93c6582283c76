import type { StoredFile } from '../core/content.js';
import { derivedId, sha256 } from '../core/ids.js';
import type { Visibility } from '../core/visibility.js';
import { parseVisibility } from './schemas/files.js';
import type { Store } from './store.js';

/** A file's id comes from its content, so storing it again changes nothing and needs no lease. */
export async function saveFile(
  { prisma }: Store,
  sessionId: string,
  name: string,
  data: Uint8Array,
): Promise<StoredFile> {
  const id = derivedId(sha256(data));
  await prisma.file.createMany({ data: { sessionId, id, data: new Uint8Array(data) }, skipDuplicates: true });
  return { id, name, bytes: data.length };
}

export async function loadFile({ prisma }: Store, sessionId: string, id: string): Promise<Uint8Array | undefined> {
  const row = await prisma.file.findUnique({ where: { sessionId_id: { sessionId, id } }, select: { data: true } });
  return row?.data;
}

/** Keeps a tool result that is too long to show at once. Gives its id. */
export async function saveResult(
  { prisma }: Store,
  sessionId: string,
  text: string,
  visibleTo: Visibility,
): Promise<string> {
  const id = derivedId(sha256(text), JSON.stringify(visibleTo));
  const data = { sessionId, id, data: Buffer.from(text), visibleTo: JSON.stringify(visibleTo) };
  await prisma.file.createMany({ data, skipDuplicates: true });
  return id;
}

/** `visibleTo` is missing for any other kind of file, and for a result of format 1. */
export async function loadResult(
  { prisma }: Store,
  sessionId: string,
  id: string,
): Promise<{ text: string; visibleTo?: Visibility } | undefined> {
  const row = await prisma.file.findUnique({ where: { sessionId_id: { sessionId, id } } });
  if (!row) return undefined;
  return {
    text: Buffer.from(row.data).toString(),
    visibleTo: row.visibleTo === null ? undefined : parseVisibility(row.visibleTo),
  };
}
