import { stringify } from 'yaml';
import { messengerOf } from '../../../libs/channels/messengers.js';
import { MEMBERS } from '../../../libs/config/groups.js';
import { addressKey, type Platform } from '../../../libs/core/address.js';
import { nameOf } from '../../../libs/models/catalog.js';
import type { Audience } from './audience.js';
import type { ChosenModel } from './context.js';

export const INSTRUCTIONS = `You are the assistant of a small team, and you answer in its chat.

- Lead with the answer, and keep it short.
- Say so when you do not know, or could not check something.
- Reply in the language of the question.
`;

export interface Draft extends Omit<ChosenModel, 'values'> {
  platform: Platform;
  audience: Audience;
  /** The path of a folder to answer from. */
  documents?: string;
}

const listOf = (ids: string[]): string => JSON.stringify(ids).replaceAll(',', ', ');

const MORE_TOOLS = 'tools: { allow: [web_fetch], ask: [write_file] }';

const PLAIN_AGENT = `# The agent may only read its own files until you allow more. With "ask", a reviewer approves each call.
# agents:
#   default:
#     ${MORE_TOOLS}`;

const agentWith = (documents: string): string => `# The documents that it answers from. Changes to them need no restart.
knowledge:
  docs: { path: ${JSON.stringify(documents)} }

agents:
  default:
    knowledge: [docs]
    # It may only search these and read its own files until you allow more. With "ask", a reviewer approves each call.
    # ${MORE_TOOLS}`;

/** `schema` is the path of agate.schema.json, for editors. */
export function configText({ model, server, platform, audience, documents }: Draft, schema: string): string {
  const { users, chats, everyone, desk } = audience;
  const all = messengerOf(platform).hasGuests ? MEMBERS : '"*"';
  const bindings = [
    `  - { chat: "${platform}:dm", users: ${listOf(users)} }`,
    ...chats.map((chat) => `  - { chat: "${addressKey(chat)}", users: ${everyone ? all : listOf(users)} }`),
  ];
  const review = desk
    ? `review:\n  chat: "${addressKey(desk.chat)}"\n  reviewers: ${listOf(desk.reviewers)}`
    : `# With no chat here, that is done with \`agate review\`.\n# review: { chat: "${platform}:CHAT_ID", reviewers: ${listOf(users)} }`;
  return `# yaml-language-server: $schema=${schema}
# Keys and tokens are in .env, and the agent's instructions in AGENT.md. After a change, run "agate reload".

# An agent may name its own model, judge and effort in place of these.
models:
  main: ${JSON.stringify(nameOf(model))}
${server ? `\n${stringify({ providers: { [model.provider]: server } })}` : ''}
# Who is heard, and where. Someone who is not listed can send the bot a DM to learn their id.
bindings:
${bindings.join('\n')}

# An answer that fails its check waits for a person to decide.
${review}

${documents === undefined ? PLAIN_AGENT : agentWith(documents)}
`;
}
