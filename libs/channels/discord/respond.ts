import {
  RESTJSONErrorCodes as Code,
  ComponentType,
  MessageFlags,
  InteractionResponseType as Response,
  Routes,
  TextInputStyle,
} from 'discord.js';
import { z } from 'zod';
import { head } from '../../core/text.js';
import { withDeadline } from '../../core/time.js';
import type { PressReply } from '../channel.js';
import type { Api } from './api.js';
import { literalPages, QUIET } from './content.js';
import { hasCode } from './failure.js';
import { type Interaction, identified } from './payloads.js';

const MAX_CAPTION_LENGTH = 45;
const MAX_INPUT_LENGTH = 4000;
const FORM_TOO_LATE = 'The form could not be opened in time. Press the button again.';

const PRIVATE = { ...QUIET, flags: QUIET.flags | MessageFlags.Ephemeral };
const shownMessage = z.object({ resource: z.object({ message: identified }) });

/** The form carries its button's data, so its submission needs no memory of the press. */
function modal({ title, label, initial }: Extract<PressReply, { form: object }>['form'], data?: string): object {
  const input = {
    type: ComponentType.TextInput,
    custom_id: 'input',
    style: TextInputStyle.Paragraph,
    // A text that was cut to fit could be submitted as if it were whole.
    ...(initial && initial.length <= MAX_INPUT_LENGTH && { value: initial }),
  };
  return {
    custom_id: data,
    title: head(title, MAX_CAPTION_LENGTH),
    components: [{ type: ComponentType.Label, label: head(label, MAX_CAPTION_LENGTH), component: input }],
  };
}

/** Answers so that only `userId` sees it, within Discord's three seconds however long the reply takes. */
export async function respondPrivately(
  api: Api,
  { id, token, application_id: applicationId, data }: Interaction,
  userId: string,
  pending: Promise<PressReply>,
  deferAfterMs: number,
): Promise<void> {
  const respond = (type: Response, data: object): Promise<unknown> =>
    api.post(Routes.interactionCallback(id, token), z.unknown(), { body: { type, data }, auth: false });
  const textOf = (reply: PressReply): string => ('say' in reply ? reply.say : FORM_TOO_LATE);

  async function deliver(): Promise<void> {
    const prompt = await withDeadline({ timeoutMs: deferAfterMs }, () => pending).catch(() => undefined);
    if (prompt && 'form' in prompt) {
      await respond(Response.Modal, modal(prompt.form, data.custom_id));
      return;
    }
    if (!prompt) await respond(Response.DeferredChannelMessageWithSource, { flags: MessageFlags.Ephemeral });
    const [content, ...more] = literalPages(textOf(await pending));
    if (prompt) await respond(Response.ChannelMessageWithSource, { ...PRIVATE, content });
    else await api.patch(Routes.webhookMessage(applicationId, token), { body: { ...QUIET, content }, auth: false });
    for (const content of more) {
      await api.post(Routes.webhook(applicationId, token), z.unknown(), { body: { ...PRIVATE, content }, auth: false });
    }
  }

  try {
    await deliver();
  } catch (error) {
    if (!hasCode(error, Code.UnknownInteraction, Code.UnknownWebhook, Code.InvalidWebhookToken)) throw error;
    // The interaction has expired, and a DM is the only ordinary message that stays private.
    const dm = await api.post(Routes.userChannels(), identified, { body: { recipient_id: userId } });
    for (const content of literalPages(textOf(await pending))) {
      await api.post(Routes.channelMessages(dm.id), identified, { body: { ...QUIET, content } });
    }
  }
}

/** Answers with a message that everyone there sees, and returns its id. */
export function respondOpenly(api: Api, interaction: Interaction, content: string): Promise<string> {
  const { id, token, application_id: applicationId, channel } = interaction;
  const data = { ...QUIET, content };
  const body = { type: Response.ChannelMessageWithSource, data };
  const query = new URLSearchParams({ with_response: 'true' });
  return (
    api
      .post(Routes.interactionCallback(id, token), shownMessage, { body, query, auth: false })
      .then(({ resource }) => resource.message)
      // It may have arrived all the same.
      .catch(() => api.get(Routes.webhookMessage(applicationId, token), identified, { auth: false }))
      .catch(() =>
        api.post(Routes.channelMessages(channel.id), identified, { body: { ...data, nonce: id, enforce_nonce: true } }),
      )
      .then((message) => message.id)
  );
}
