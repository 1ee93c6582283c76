import type { types } from '@slack/bolt';
import { z } from 'zod';
import type { Address } from '../../core/address.js';
import { head } from '../../core/text.js';
import type { Press, PressReply } from '../channel.js';
import { literal } from './content.js';
import type { Listening } from './context.js';
import { failSend } from './failures.js';
import { addressOf, threadOf } from './incoming.js';
import type { Ack } from './socket.js';
import type { Interaction } from './wire.js';

const MAX_TITLE = 24;
const MAX_LABEL = 2000;
const MAX_INPUT = 3000;

const FAILED = "That didn't go through. Please try again in a moment.";
const NO_FORM = "The form couldn't be opened. Please press the button again.";
const TOO_LONG = `The current text is over ${MAX_INPUT} characters, which is all that Slack lets a form hold.`;

/** The button behind a modal. The modal carries it, so a submission needs no memory and survives a restart. */
const Source = z.object({ chat: z.string(), thread: z.string().optional(), data: z.string() });
type Source = z.infer<typeof Source>;

type Form = Extract<PressReply, { form: unknown }>['form'];

const plain = (text: string): types.PlainTextElement => ({ type: 'plain_text', text });

function modal({ title, label, initial = '' }: Form, source: Source): types.ModalView {
  // Half a text would be submitted as if it were the whole.
  const fits = initial.length <= MAX_INPUT;
  return {
    type: 'modal',
    title: plain(head(title, MAX_TITLE)),
    submit: plain('Submit'),
    private_metadata: JSON.stringify(source),
    blocks: [
      {
        type: 'input',
        block_id: 'form',
        label: plain(head(label, MAX_LABEL)),
        hint: fits ? undefined : plain(TOO_LONG),
        element: {
          type: 'plain_text_input',
          action_id: 'input',
          multiline: true,
          initial_value: fits && initial ? initial : undefined,
        },
      },
    ],
  };
}

/** Handles the press of a button, and the submission of the form that a press opened. */
export async function onInteraction(listening: Listening, interaction: Interaction, ack: Ack): Promise<void> {
  const { web, names, listener, log } = listening;
  const user = interaction.user.id;

  async function press({ chat, thread, data }: Source, more?: Pick<Press, 'input'>): Promise<PressReply | undefined> {
    const address: Address = addressOf(chat, thread);
    try {
      return await listener.press({ address, user: { id: user, name: await names.user(user) }, data, ...more });
    } catch (error) {
      log.error({ ...address, err: error }, 'A button press failed');
      return undefined;
    }
  }

  async function whisper({ chat, thread }: Source, text: string): Promise<void> {
    await web.chat.postEphemeral({ channel: chat, thread_ts: thread, user, ...literal(text) }).catch(failSend);
  }

  if (interaction.type === 'view_submission') {
    const { private_metadata, state } = interaction.view;
    const source = Source.parse(JSON.parse(private_metadata));
    const reply = await press(source, { input: state.values.form.input.value ?? '' });
    // An error keeps the modal open, with what the person wrote.
    if (!reply) return ack({ response_action: 'errors', errors: { form: FAILED } });
    if ('form' in reply) return ack({ response_action: 'update', view: modal(reply.form, source) });
    await ack();
    return whisper(source, reply.say);
  }

  const { container, actions, trigger_id } = interaction;
  const thread = threadOf({ ts: container.message_ts, thread_ts: container.thread_ts });
  const source = { chat: container.channel_id, thread, data: actions[0].value };
  await ack();
  const reply = (await press(source)) ?? { say: FAILED };
  if ('say' in reply) return whisper(source, reply.say);
  await web.views.open({ trigger_id, view: modal(reply.form, source) }).catch(async (error: unknown) => {
    await whisper(source, NO_FORM);
    failSend(error);
  });
}
