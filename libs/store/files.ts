import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { StoredFile } from '../core/content.js';
import { derivedId } from '../core/ids.js';
import type { Visibility } from '../core/visibility.js';
import { decodeYielding, mapYielding, piecesOf } from '../core/yielding.js';
import type { FileRow } from './large-files.js';
import { parseVisibility } from './schemas/files.js';
import { queryRows, sql } from './sql.js';
import type { Store } from './store.js';

const LARGE_BYTES = 2 ** 20;

async function sha256Of(data: Uint8Array): Promise<string> {
  const hash = createHash('sha256');
  await mapYielding(piecesOf(data), (piece) => hash.update(piece));
  return hash.digest('hex');
}

async function insert({ prisma, url }: Store, row: FileRow): Promise<void> {
  if (row.data.length > LARGE_BYTES) return (await import('./large-files.js')).insertLargeFile(url, row);
  await prisma.file.createMany({ data: { ...row, data: new Uint8Array(row.data) }, skipDuplicates: true });
}

const storedRow = z.object({
  bytes: z.number(),
  data: z.instanceof(Uint8Array).nullable(),
  visibleTo: z.string().nullable(),
});

async function read(
  { prisma, url }: Store,
  sessionId: string,
  id: string,
): Promise<{ data: Uint8Array; visibleTo: string | null } | undefined> {
  const query = sql`
    SELECT octet_length(data) AS bytes, visible_to AS "visibleTo",
      CASE WHEN octet_length(data) <= ${LARGE_BYTES} THEN data END AS data
    FROM file WHERE session_id = ${sessionId} AND id = ${id}`;
  const [row] = await queryRows(prisma, storedRow, query);
  if (!row) return undefined;
  const data = row.data ?? (await (await import('./large-files.js')).readLargeFile(url, sessionId, id, row.bytes));
  return data && { data, visibleTo: row.visibleTo };
}

/** A file's id comes from its content, so storing it again changes nothing and needs no lease. */
export async function saveFile(store: Store, sessionId: string, name: string, data: Uint8Array): Promise<StoredFile> {
  const id = derivedId(await sha256Of(data));
  await insert(store, { sessionId, id, data });
  return { id, name, bytes: data.length };
}

export const loadFile = async (store: Store, sessionId: string, id: string): Promise<Uint8Array | undefined> =>
  (await read(store, sessionId, id))?.data;

/** Keeps a tool result that is too long to show at once. Gives its id. */
export async function saveResult(
  store: Store,
  sessionId: string,
  text: string,
  visibleTo: Visibility,
): Promise<string> {
  const data = Buffer.from(text);
  const id = derivedId(await sha256Of(data), JSON.stringify(visibleTo));
  await insert(store, { sessionId, id, data, visibleTo: JSON.stringify(visibleTo) });
  return id;
}

/** `visibleTo` is missing for any other kind of file, and for a result of format 1. */
export async function loadResult(
  store: Store,
  sessionId: string,
  id: string,
): Promise<{ text: string; visibleTo?: Visibility } | undefined> {
  const row = await read(store, sessionId, id);
  if (!row) return undefined;
  return {
    text: await decodeYielding(row.data),
    visibleTo: row.visibleTo === null ? undefined : parseVisibility(row.visibleTo),
  };
}
