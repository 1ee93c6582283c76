import { principalKeyOf } from '../core/principal.js';
import { listCredentials } from '../store/credentials.js';
import { openVault } from '../tools/mcp/auth/vault.js';
import type { Sender } from '../turns/feature.js';
import type { Services } from '../turns/services.js';

/** `!disconnect`, with the words that follow it. It reaches only its sender's own sign-ins. */
export async function disconnectCommand(
  { config, store }: Pick<Services, 'config' | 'store'>,
  { asker }: Sender,
  words: string,
): Promise<string> {
  const owner = principalKeyOf(asker);
  const own = await listCredentials(store, { owner });
  if (own.length === 0) return 'You are not signed in to anything through me.';
  const typed = words.trim();
  const named =
    own.find(({ server }) => server === typed) ??
    own.find(({ server }) => server.toLowerCase() === typed.toLowerCase());
  if (!named && typed.toLowerCase() !== 'all') {
    const lines = own.map(({ server, connectedAt }) => `${server}, since ${connectedAt.toISOString().slice(0, 10)}`);
    return ['You are signed in to:', ...lines, '!disconnect NAME ends one, and !disconnect all ends them all.'].join(
      '\n',
    );
  }
  const ended = await openVault(store, config.state).disconnect({ owner, server: named?.server });
  const lines = ended.map(({ server, isRevoked }) => {
    const rest = isRevoked ? '' : ' It has not confirmed that, so you may want to remove Agate in its settings too.';
    return `You are disconnected from ${server}.${rest}`;
  });
  return lines.join('\n') || 'You are disconnected.';
}
