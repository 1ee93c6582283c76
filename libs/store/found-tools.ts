import { z } from 'zod';
import { jsonColumn, readEach } from './json-column.js';
import type { Store } from './store.js';

/** The usable tools of each MCP server that a worker has reached, by the server's own names for them. */
export type FoundTools = ReadonlyMap<string, readonly string[]>;

const parseNames = jsonColumn('found_tools.names', z.array(z.string()));

export async function saveFoundTools({ prisma }: Store, server: string, tools: readonly string[]): Promise<void> {
  const names = JSON.stringify(tools);
  await prisma.foundTools.upsert({ where: { server }, create: { server, names }, update: { names } });
}

export async function readFoundTools({ prisma, log }: Store): Promise<FoundTools> {
  const rows = await prisma.foundTools.findMany({ orderBy: { server: 'asc' } });
  const keyed = rows.map(({ server, names }) => ({ key: server, names }));
  return new Map(readEach(log, keyed, ({ key, names }): [string, string[]] => [key, parseNames(names)]).values);
}
