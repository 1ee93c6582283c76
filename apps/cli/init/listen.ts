import { EventEmitter, once } from 'node:events';
import type { Channel, Incoming, Listener } from '../../../libs/channels/channel.js';
import { plainDoc } from '../../../libs/channels/markdown/build.js';
import { messengerOf } from '../../../libs/channels/messengers.js';
import { newSetupCode, setupCodeIn } from '../../../libs/channels/setup-code.js';
import { type Address, addressKey, type Person } from '../../../libs/core/address.js';
import { messageOf, OperatorError } from '../../../libs/core/errors.js';
import { warning } from '../../../libs/core/finding.js';
import { derivedId } from '../../../libs/core/ids.js';
import { silentLog } from '../../../libs/core/log.js';
import { pause } from '../../../libs/core/time.js';
import { CANCELLED, type Dialogue } from './dialogue.js';
import type { Messenger } from './messenger.js';

const WAIT_MINUTES = 15;
const FOUND = 'Got it. Go back to the terminal.';
const NOT_YET =
  'I am being set up. If that is you, send the code that the terminal shows. If not, ask again in a few minutes.';

/** Who wrote a code, and where. */
export interface Sighting {
  person: Person;
  chat: Address;
  dm: boolean;
}

/** Shows a new code with `prompt`, and waits for it. Anyone can write to a bot, but only its operator sees the code. */
export type AwaitCode = (prompt: (code: string) => void) => Promise<Sighting>;

/** Where the bot answers in threads, a thread is only where a reply would go. Elsewhere it is a place of its own. */
const chatOf = ({ address }: Incoming): Address =>
  messengerOf(address.platform).answersInThreads ? { platform: address.platform, chat: address.chat } : address;

/** Emits each code as an event. Whoever else writes is told to come back, since nothing stores their message. */
function setupListener(channel: Channel, codes: EventEmitter, dialogue: Dialogue): Listener {
  const told = new Set<string>();

  async function reply(message: Incoming, text: string): Promise<void> {
    const id = derivedId(addressKey(message.address), message.id);
    await channel
      .send(chatOf(message), { kind: 'message', doc: plainDoc(text) }, { id })
      .catch((error: unknown) => dialogue.report(warning('The bot could not reply', messageOf(error))));
  }

  return {
    async message(message) {
      const code = setupCodeIn(message.text);
      const dm = message.place === 'dm';
      if (code && codes.listenerCount(code) > 0) {
        await reply(message, FOUND);
        codes.emit(code, { person: message.author, chat: chatOf(message), dm } satisfies Sighting);
      } else if ((dm || message.addressed) && !told.has(message.author.id)) {
        told.add(message.author.id);
        await reply(message, NOT_YET);
      }
    },
    command: async () => NOT_YET,
    press: async () => ({ say: NOT_YET }),
    hears: async () => 'no',
    groupChanged: async () => {},
    listedAs: () => undefined,
    gap: async () => undefined,
    async moved() {},
    async deleted() {},
  };
}

async function connected(channel: Channel, signal: AbortSignal): Promise<void> {
  for (let health = channel.health(); health.state !== 'up' && !signal.aborted; health = channel.health()) {
    if (health.state === 'down') throw new OperatorError(`${health.problem} No file was written.`);
    await pause(20, signal);
  }
}

/** Connects the bot for as long as `use` runs. */
export async function whileListening<T>(
  { definition, settings }: Messenger,
  dialogue: Dialogue,
  use: (awaitCode: AwaitCode) => Promise<T>,
): Promise<T> {
  const channel = await definition.open(settings, silentLog);
  const codes = new EventEmitter();
  const life = new AbortController();
  const end = (): void => life.abort();
  const running = channel.run(setupListener(channel, codes, dialogue), life.signal);

  const awaitCode: AwaitCode = async (prompt) => {
    await connected(channel, life.signal);
    const code = newSetupCode();
    const timer = setTimeout(end, WAIT_MINUTES * 60_000);
    const sighted = once(codes, code, { signal: life.signal });
    prompt(code);
    const [sighting] = await sighted.catch(() => []).finally(() => clearTimeout(timer));
    if (sighting) return sighting;
    throw new OperatorError(`The code did not arrive. ${CANCELLED} To give ids yourself, see \`agate init --help\`.`);
  };

  process.once('SIGINT', end);
  try {
    return await use(awaitCode);
  } finally {
    process.off('SIGINT', end);
    end();
    await running;
    await definition.guide.tidy?.(settings).catch(() => {
      dialogue.report(warning('The code', 'It could not be marked as read. If the bot answers it, ignore that.'));
    });
  }
}
