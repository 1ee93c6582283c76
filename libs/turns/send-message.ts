import { z } from 'zod';
import { pagesOf } from '../channels/formatter/format.js';
import { partsOfPages } from '../channels/parts.js';
import { type Address, addressKey } from '../core/address.js';
import { hasBeenServed } from '../store/gateways.js';
import { queueParts } from '../store/outbox.js';
import { isWithdrawn, WITHDRAWN } from '../tools/dispatch.js';
import type { Tool } from '../tools/tool.js';
import { defineTool, said, ToolFailure } from '../tools/tool.js';
import { verify } from '../verify/verify.js';
import type { TurnContext } from './context.js';
import { caseFor, verifierFor } from './judging.js';
import { SEND_MESSAGE } from './manifests.js';
import { rightsOf } from './rights.js';

const requirement = (chat: string): string =>
  `The candidate is not the reply to the person. It is a message that the agent wants to post to ${chat}. ` +
  'Pass it only if the request calls for it, and what it says is supported.';

const UNCHECKED = 'The message could not be checked just now, so it was not sent. Try again later, or tell the person.';

/** The schema offers the chats of the turn's start. One of those counts only while the config still lists it. */
function listedChat({ claim, turn }: TurnContext, chat: string): Address {
  const address = claim.config.agents[turn.opening.agent]?.sendTo.find((each) => addressKey(each) === chat);
  if (!address) throw new ToolFailure('That chat is not listed.');
  return address;
}

/** The text passes the same checks as an answer, unless a person has allowed this very call. */
export function sendMessageTool(context: TurnContext): Tool {
  const tool: Tool = defineTool({
    ...SEND_MESSAGE,
    description:
      'Post a Markdown message to another chat. It is checked first. Your answer to the person needs no tool.',
    timeoutMs: context.claim.config.verify.timeoutMs + 30_000,
    input: z.strictObject({ chat: z.enum(context.agent.sendTo.map(addressKey)), text: z.string().min(1).max(20_000) }),
    async run({ chat, text: given }, { operationId, approved }, signal) {
      const { claim, turn } = context;
      const address = listedChat(context, chat);
      if (!(await hasBeenServed(claim.store, address.platform)))
        throw new ToolFailure(`The bot is not connected to ${address.platform}, so nothing was sent. Tell the person.`);
      const text = claim.redact(given);

      if (!approved) {
        const verifier = { ...verifierFor(context), canRepair: () => true, signal };
        const checked = await verify(
          verifier,
          { ...(await caseFor(context, text, [])), requirements: [requirement(chat)] },
          1,
        ).catch(() => {
          // This takes in `Parked`, since a call that has its receipt cannot be parked.
          throw new ToolFailure(UNCHECKED);
        });
        if (checked.completion.next !== 'deliver') {
          const why = checked.completion.next === 'repair' ? checked.completion.instruction : 'Tell the person so.';
          throw new ToolFailure(`The message did not pass its check, so it was not sent. ${why}`);
        }
      }
      const frame = { platform: address.platform, sources: (await context.cite(text))?.citations };
      const pages = await pagesOf(text, frame, { signal, log: claim.log });
      // The check takes a while, in which the config may have been reloaded.
      if (isWithdrawn(rightsOf(context), tool, approved ?? false)) throw new ToolFailure(WITHDRAWN);
      listedChat(context, chat);
      await queueParts(claim.store, partsOfPages(address, pages, operationId, turn.opening.id));
      return said(`The message is on its way to ${chat}.`);
    },
  });
  return tool;
}
