import type { StateConfig } from '../../../config/config.js';
import { sha256 } from '../../../core/ids.js';
import { backoffMs, pause } from '../../../core/time.js';
import * as rows from '../../../store/credentials.js';
import type { Store } from '../../../store/store.js';
import { cipherFor } from './cipher.js';
import { type Grant, type GrantStore, grantSchema, type PendingSignIn, pendingSchema } from './grant.js';

/** Longer than a refresh may take. It runs out only if its holder has died. */
const LOCK_MS = 30_000;
const LOOK_EVERY_MS = 100;
const SAVE_ATTEMPTS = 10;

type Slot = rows.Slot;

/** A URL may hold a secret, so only its hash is stored. */
export const slotOf = (owner: string, server: string, url: string): Slot => ({ owner, server, urlHash: sha256(url) });

/** Grants in the database. Each is encrypted, and opens only for its own owner and its server's URL. */
export interface Vault {
  at(slot: Slot): GrantStore;
  seal(slot: Slot, value: Grant | PendingSignIn): Promise<string>;
  openGrant(stored: rows.Sealed): Promise<Grant>;
  openPending(stored: rows.Sealed): Promise<PendingSignIn>;
  /** Resolves once the updates under way have ended. A process that left before then could lose a rotated token. */
  settled(): Promise<unknown>;
  /** Deletes an owner's grants, and then asks their authorization servers to revoke them. */
  disconnect(where: { owner: string; server?: string }): Promise<{ server: string; isRevoked: boolean }[]>;
}

export function openVault(store: Store, state: Pick<StateConfig, 'dataDir' | 'tokenKey'>): Vault {
  const cipher = cipherFor(state);
  const contextOf = ({ owner, server, urlHash }: Slot): string => JSON.stringify([owner, server, urlHash]);
  const seal: Vault['seal'] = (slot, value) => cipher.seal(JSON.stringify(value), contextOf(slot));
  const open = async (stored: rows.Sealed): Promise<unknown> =>
    JSON.parse(await cipher.open(stored.sealed, contextOf(stored)));
  const openGrant: Vault['openGrant'] = async (stored) => grantSchema.parse(await open(stored));

  /** A refresh token that has been spent can't be had again, so a database that is restarting is waited for. */
  async function unlock(locked: rows.Sealed, sealed: string): Promise<void> {
    for (let failures = 1; ; failures++) {
      try {
        return await rows.unlockCredential(store, locked, sealed);
      } catch (error) {
        if (failures === SAVE_ATTEMPTS) throw error;
        await pause(backoffMs(failures, 100, 2000));
      }
    }
  }

  async function update(slot: Slot, change: (grant: Grant) => Promise<Grant>): Promise<Grant | undefined> {
    for (;;) {
      const stored = await rows.findCredential(store, slot);
      if (!stored) return undefined;
      const grant = await openGrant(stored);
      if (!(await rows.lockCredential(store, stored, LOCK_MS))) {
        await pause(LOOK_EVERY_MS);
        continue;
      }
      let { sealed } = stored;
      try {
        const changed = await change(grant);
        if (changed !== grant) sealed = await seal(slot, changed);
        return changed;
      } finally {
        await unlock(stored, sealed);
      }
    }
  }

  const updating = new Set<Promise<unknown>>();

  return {
    seal,
    settled: () => Promise.allSettled(updating),
    openGrant,
    async disconnect(where) {
      const revoke = async (stored: rows.Sealed): Promise<boolean> =>
        (await import('./sign-in.js')).revokeGrant(await openGrant(stored));
      const deleted = await rows.deleteCredentials(store, where);
      return Promise.all(
        deleted.map(async (stored) => ({ server: stored.server, isRevoked: await revoke(stored).catch(() => false) })),
      );
    },
    openPending: async (stored) => pendingSchema.parse(await open(stored)),
    at: (slot) => ({
      async read() {
        const stored = await rows.findCredential(store, slot);
        return stored && openGrant(stored);
      },
      update(change) {
        const updated = update(slot, change).finally(() => updating.delete(updated));
        updating.add(updated);
        return updated;
      },
    }),
  };
}
