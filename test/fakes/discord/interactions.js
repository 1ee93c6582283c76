// Application commands, and the life of an interaction: three seconds to respond, then a webhook for 15 minutes.
import { randomUUID } from 'node:crypto';
import { checkCommand, checkModal, FLAG, MESSAGE } from './content.js';
import { fail, invalid } from './errors.js';
import { BOT } from './guild.js';

export const INTERACTION = { command: 2, component: 3, modalSubmit: 5 };
const CALLBACK = { message: 4, deferredMessage: 5, modal: 9 };
const DEADLINE_MS = 3000;
const TOKEN_LIFE_MS = 15 * 60_000;
const WEBHOOK = '/webhooks/:application/:token';

export function createInteractions({ guild, gateway, posts }) {
  const byToken = new Map();
  /** By user: `{raw, channel}`. */
  const modals = new Map();
  let commands = [];

  function start(type, user, channel, data) {
    const wire = { id: guild.nextId(), token: randomUUID(), type };
    const interaction = { ...wire, user, channel: channel.id, at: performance.now(), createdAt: Date.now() };
    byToken.set(wire.token, interaction);
    const person = { user: guild.userOf(user) };
    const who = channel.guild_id ? { guild_id: channel.guild_id, member: { ...person, nick: null } } : person;
    gateway.dispatch('INTERACTION_CREATE', () => ({ ...wire, ...who, application_id: BOT.id, channel, data }));
    return interaction;
  }

  function answer({ id, type, user, channel }, params, content = posts.contentOf(params)) {
    const fields = {
      ...content,
      type: type === INTERACTION.command ? MESSAGE.command : MESSAGE.plain,
      webhook_id: BOT.id,
      interaction_metadata: { id, type, user: guild.userOf(user) },
    };
    const visibleTo = content.flags & FLAG.ephemeral ? user : undefined;
    const allowedMentions = params.allowed_mentions ?? { parse: ['users'] };
    return posts.add(channel, BOT.id, fields, { visibleTo, allowedMentions }).raw;
  }

  /** Returns the message that the response shows, if it shows one. */
  function respond(interaction, type, data) {
    if (type === CALLBACK.message) return answer(interaction, data);
    if (type === CALLBACK.deferredMessage) return answer(interaction, data, { flags: data.flags | FLAG.loading });
    if (type !== CALLBACK.modal || interaction.type === INTERACTION.modalSubmit) {
      invalid('type', 'BASE_TYPE_CHOICES', 'Not a valid response type for this interaction.');
    }
    checkModal(data);
    modals.set(interaction.user, { raw: data, channel: interaction.channel });
    return undefined;
  }

  function callback({ token, type, data = {}, with_response: withResponse }) {
    const interaction = byToken.get(token);
    if (interaction?.ackedAt) fail(400, 40060, 'Interaction has already been acknowledged.');
    if (!interaction || Date.now() - interaction.createdAt > DEADLINE_MS) fail(404, 10062, 'Unknown interaction');
    const message = respond(interaction, type, data);
    Object.assign(interaction, { ackedAt: performance.now(), response: { type, data }, originalId: message?.id });
    return withResponse === 'true' ? { interaction: { id: interaction.id }, resource: { type, message } } : undefined;
  }

  function webhookOf({ token }) {
    const interaction = byToken.get(token);
    if (!interaction?.ackedAt) fail(404, 10015, 'Unknown Webhook');
    if (Date.now() - interaction.createdAt > TOKEN_LIFE_MS) fail(401, 50027, 'Invalid Webhook Token');
    return interaction;
  }

  const original = (params) => posts.all.get(webhookOf(params).originalId) ?? fail(404, 10008, 'Unknown Message');

  function editReply(params) {
    const post = original(params);
    return posts.edit(post, posts.contentOf(params, post.raw), params.allowed_mentions);
  }

  function setCommands({ items }) {
    for (const definition of items) checkCommand(definition);
    commands = items.map((definition) => ({ ...definition, id: guild.nextId() }));
    return commands;
  }

  return {
    start,
    modals,
    commands: () => commands,
    routes: {
      setCommands: ['PUT /applications/:application/commands', setCommands],
      interactionCallback: ['POST /interactions/:interaction/:token/callback', callback],
      followUp: [`POST ${WEBHOOK}`, (p) => answer(webhookOf(p), p)],
      getReply: [`GET ${WEBHOOK}/messages/@original`, (p) => original(p).raw],
      editReply: [`PATCH ${WEBHOOK}/messages/@original`, editReply],
    },
  };
}
