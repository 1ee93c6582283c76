import { InteractionType } from 'discord.js';
import type { Log } from '../../core/log.js';
import {
  forPerson,
  IN_SHADOW,
  type Incoming,
  type Listener,
  type Origin,
  type Press,
  type PressReply,
} from '../channel.js';
import { CANNOT_CHECK } from '../groups.js';
import type { Api } from './api.js';
import { isCommand } from './commands.js';
import type { Directory } from './directory.js';
import { echo } from './echo.js';
import { placeOf } from './incoming.js';
import { type Interaction, timeOf } from './payloads.js';
import { respondOpenly, respondPrivately } from './respond.js';
import { personOf, readable } from './visible.js';

const FAILED = 'That did not work. Please try again in a moment.';
const UNKNOWN_COMMAND = 'That command no longer exists. Try /help.';

export interface Interactions {
  api: Api;
  directory: Directory;
  listener: Listener;
  log: Log;
  deferAfterMs: number;
  /** Takes the question of an `/ask`, from then on as an ordinary message. */
  onQuestion(message: Incoming, channelId: string): void;
}

/** Handles a slash command, a button press or a submitted form. */
export async function handleInteraction(interaction: Interaction, needs: Interactions): Promise<void> {
  const { api, directory, listener, log } = needs;
  const { id, type, channel, member, data } = interaction;
  const user = member?.user ?? interaction.user;
  if (!user) return;
  const origin: Origin = { account: await api.botId(), ...placeOf(channel), author: personOf(user, member) };

  function answer(reply: () => PressReply | Promise<PressReply>, ifFailed = FAILED): Promise<void> {
    const pending = Promise.resolve()
      .then(reply)
      .catch((err: unknown) => {
        log.error({ err, interaction: id }, 'A command or button failed');
        return { say: ifFailed };
      });
    return respondPrivately(api, interaction, origin.author.id, pending, needs.deferAfterMs);
  }

  async function ask(text: string): Promise<void> {
    const heard = await listener.hears(origin).catch((err: unknown) => {
      log.error({ err, interaction: id }, "A sender's groups could not be checked");
      return 'unknown' as const;
    });
    if (heard === 'unknown') return answer(() => ({ say: CANNOT_CHECK }));
    if (heard === 'in_shadow') return answer(() => ({ say: `${IN_SHADOW}\nYou asked: ${text}` }));
    if (heard === 'no') {
      return answer(() => ({ say: `I can't answer you here. An operator can add your user id, ${origin.author.id}.` }));
    }
    const echoId = await respondOpenly(api, interaction, echo(origin.author, text));
    const where = placeOf(channel, echoId);
    needs.onQuestion(
      { ...origin, ...where, id: echoId, sentAt: timeOf(id), text, addressed: true, files: [] },
      channel.id,
    );
  }

  const { name = '', custom_id: pressed } = data;
  if (type === InteractionType.ApplicationCommand) {
    const rest = readable(String(data.options[0]?.value ?? ''), Object.values(data.resolved?.users ?? {}), directory);
    if (name === 'ask') return ask(rest);
    if (name === 'human' && rest.trim() !== '') return ask(forPerson(rest));
    return answer(async () => ({
      say: isCommand(name) && name !== 'ask' ? await listener.command({ ...origin, id, name, rest }) : UNKNOWN_COMMAND,
    }));
  }
  if (pressed === undefined) return;
  const press: Press = { address: origin.address, user: origin.author, data: pressed };
  if (type !== InteractionType.ModalSubmit) return answer(() => listener.press(press));
  const input = data.components[0]?.component?.value ?? '';
  // Any response closes the form, so after a failure the person needs their words back.
  return answer(() => listener.press({ ...press, input }), `${FAILED}\nYou wrote: ${input}`);
}
