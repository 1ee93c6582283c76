// The least of MCP, written out so that a server can also say what the SDK's would refuse to.

/** The reply to one JSON-RPC message, or undefined for a notification. */
export async function answer({ id, method, params }, { list, call, instructions }) {
  if (id === undefined) return undefined;
  const handlers = {
    initialize: () => ({
      protocolVersion: params.protocolVersion,
      capabilities: { tools: { listChanged: true } },
      instructions,
      serverInfo: { name: 'small', version: '1' },
    }),
    ping: () => ({}),
    'tools/list': () => list(params?.cursor),
    'tools/call': () => call(params.name, params.arguments),
  };
  try {
    return { jsonrpc: '2.0', id, result: await handlers[method]() };
  } catch ({ code, message }) {
    return { jsonrpc: '2.0', id, error: { code, message } };
  }
}

export const LIST_CHANGED = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
export const listed = (name, inputSchema = { type: 'object' }) => ({ name, inputSchema });
export const text = (said) => ({ content: [{ type: 'text', text: said }] });
