// An MCP server on loopback. Each call names the message that it is made for.
import { sendJson, serve } from '../../fakes/http.js';
import { answer, listed, text } from '../../tools/mcp/protocol.js';
import { newSecret } from './marks.js';
import { PEOPLE } from './plan.js';

/** Longer than one result may be, so that what follows it is only to be had from `read_result`. */
export const PADDING = 'and so on '.repeat(2410);

/** `messages` gives the sender of each message, whose mail it is that `mail` reads. */
export async function startTools(messages) {
  const effects = [];
  const found = (kind, owner, long) =>
    text([newSecret(kind, owner), ...(long ? [PADDING, newSecret(kind, owner)] : [])].join(' '));
  const records = (agent) => [`${agent}_records`, ({ long }) => found('record', agent, long)];
  function act({ message, call }) {
    effects.push({ message, call });
    return text('done');
  }
  const tools = {
    mail: ({ message, long }) => found('mail', messages.get(message).by, long),
    ...Object.fromEntries(Object.values(PEOPLE).map(records)),
    act,
    guarded: act,
    unsure: act,
  };
  const mcp = {
    list: () => ({ tools: Object.keys(tools).map((name) => listed(name)) }),
    call: (name, args) => tools[name](args),
  };

  const server = await serve(async (req, res, raw) => {
    if (req.method !== 'POST') return res.writeHead(405).end();
    const request = JSON.parse(raw);
    const reply = await answer(request, mcp);
    if (request.params?.name === 'unsure') return res.writeHead(504).end();
    return reply ? sendJson(res, 200, reply) : res.writeHead(202).end();
  });
  return { ...server, effects };
}
