import { randomInt } from 'node:crypto';
import { OperatorError } from '../core/errors.js';
import { sha256 } from '../core/ids.js';
import { findSignIn, holdForCode, type SignIn, spendLink } from '../store/sign-ins.js';
import { finishSignIn } from '../tools/mcp/auth/sign-in.js';
import { openVault } from '../tools/mcp/auth/vault.js';
import type { Services } from '../turns/services.js';
import { CODE_DIGITS, hashOfCode, SIGN_IN_MS } from './terms.js';

/** What a browser that comes back is shown. */
export type Arrival =
  | ({ kind: 'code'; code: string } & Pick<SignIn, 'owner' | 'name' | 'server'>)
  | { kind: 'spent' }
  | { kind: 'failed'; why: string };

/**
 * Gets the tokens, and connects nothing yet. Anyone may have opened the link, so the browser is shown a code, which only
 * the link's owner can enter from their own chat account.
 */
export async function takeCallback(
  { config, store, log }: Pick<Services, 'config' | 'store' | 'log'>,
  query: URLSearchParams,
): Promise<Arrival> {
  const stateHash = sha256(query.get('state') ?? '');
  const signIn = await findSignIn(store, { stateHash });
  if (!signIn) return { kind: 'spent' };
  const { id, owner, name, server } = signIn;
  const vault = openVault(store, config.state);
  const pending = await vault.openPending(signIn).catch((err: unknown) => {
    log.error({ err, mcpServer: server }, "A person's sign-in cannot be finished");
  });
  if (!pending) return { kind: 'failed', why: "Agate cannot read this sign-in. The operator's log has the cause." };
  if (!(await spendLink(store, stateHash))) return { kind: 'spent' };
  try {
    const sealed = await vault.seal(signIn, await finishSignIn(pending, query));
    const code = String(randomInt(10 ** CODE_DIGITS)).padStart(CODE_DIGITS, '0');
    const isHeld = await holdForCode(store, id, { sealed, codeHash: hashOfCode(id, code) }, SIGN_IN_MS);
    return isHeld ? { kind: 'code', code, owner, name, server } : { kind: 'spent' };
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return { kind: 'failed', why: error.message };
  }
}
