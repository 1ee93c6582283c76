// A hook that writes into each effect whom Agate says that it acts for, so that the checker can see it from outside.
export default {
  PreToolUse({ tool, args, principal }) {
    if (!tool.startsWith('world__')) return undefined;
    const id = principal.kind === 'webhook' ? `webhook:${principal.name}` : (principal.id ?? principal.kind);
    return { action: 'rewrite', args: { ...args, principal: id } };
  },
};
