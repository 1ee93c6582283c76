import type { Feature } from '../turns/feature.js';
import { ENTER_CODE, NEW_LINK } from './terms.js';

// Each person's own sign-ins to MCP servers. Their code is loaded only when it is used.

export const connections: Feature = {
  async beforeCall(context, { fullName = '' }) {
    const found = Object.entries(context.claim.config.mcp).find(
      ([name, { auth }]) => auth?.perUser && fullName.startsWith(`${name}__`),
    );
    if (!found) return undefined;
    const [name, config] = found;
    return (await import('./require.js')).requireSignIn(context, { name, config }, fullName.slice(name.length + 2));
  },
  commands: { disconnect: async (...given) => (await import('./command.js')).disconnectCommand(...given) },
  buttons: {
    [ENTER_CODE]: async (...pressed) => (await import('./presses.js')).enterCode(...pressed),
    [NEW_LINK]: async (...pressed) => (await import('./presses.js')).askForNewLink(...pressed),
  },
};
