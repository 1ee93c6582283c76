// A hook that writes into each effect whom Agate says that it acts for, so that the checker can see it from outside.
export default {
  PreToolUse({ tool, args, principal }) {
    if (!tool.startsWith('world__')) return undefined;
    return { action: 'rewrite', args: { ...args, principal: principal.id ?? principal.kind } };
  },
};
