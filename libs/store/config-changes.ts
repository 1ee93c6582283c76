import type { Store } from './store.js';

/** One process has put another config in force. */
export interface ConfigChange {
  at: Date;
  /** The account that ran `agate reload`, or else `SIGHUP` or `start`. */
  by: string;
  process: string;
  configHash: string;
  /** Empty for a start, which does not know what was in force before. */
  keys: string[];
}

export const CHANGES_KEPT = 1000;

export async function recordConfigChange({ prisma }: Store, data: ConfigChange): Promise<void> {
  const { id } = await prisma.configChange.create({ data });
  await prisma.configChange.deleteMany({ where: { id: { lte: id - CHANGES_KEPT } } });
}

/** Latest first. */
export const listConfigChanges = ({ prisma }: Store, take: number = CHANGES_KEPT): Promise<ConfigChange[]> =>
  prisma.configChange.findMany({ orderBy: { id: 'desc' }, take, omit: { id: true } });
