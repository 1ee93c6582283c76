import type { StoredFile } from '../core/content.js';
import { derivedId, sha256 } from '../core/ids.js';
import type { Store } from './store.js';

/** A file's id comes from its content, so storing it again changes nothing and needs no lease. */
export async function saveFile(
  { prisma }: Store,
  sessionId: string,
  name: string,
  data: Uint8Array,
): Promise<StoredFile> {
  const id = derivedId(sha256(data));
  await prisma.$executeRaw`
    INSERT INTO file (session_id, id, data) VALUES (${sessionId}, ${id}, ${data}) ON CONFLICT DO NOTHING`;
  return { id, name, bytes: data.length };
}

export async function loadFile({ prisma }: Store, sessionId: string, id: string): Promise<Uint8Array | undefined> {
  const [row] = await prisma.$queryRaw<{ data: Uint8Array }[]>`
    SELECT data FROM file WHERE session_id = ${sessionId} AND id = ${id}`;
  return row?.data;
}
