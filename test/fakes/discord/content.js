// What Discord accepts in a message, a modal or a command, and whom a message notifies.
import { checkLength, fail, invalid } from './errors.js';

export const MESSAGE = { plain: 0, reply: 19, command: 20, threadStarter: 21 };
export const FLAG = { suppressEmbeds: 1 << 2, hasThread: 1 << 5, ephemeral: 1 << 6, loading: 1 << 7 };

export const buttonsOf = ({ components }) => components.flatMap((row) => row.components);

export function checkMessage(message) {
  const { content, components, attachments } = message;
  checkLength(content, 2000, 'content');
  checkLength(components, 5, 'components');
  for (const row of components) checkLength(row.components, 5, 'components.components', { required: true });
  const buttons = buttonsOf(message);
  for (const button of buttons) {
    checkLength(button.custom_id, 100, 'components.custom_id', { required: true });
    checkLength(button.label, 80, 'components.label', { required: true });
  }
  if (new Set(buttons.map((button) => button.custom_id)).size < buttons.length) {
    invalid('components.custom_id', 'COMPONENT_CUSTOM_ID_DUPLICATED', 'Component custom id cannot be duplicated');
  }
  if (!content && components.length + attachments.length === 0) fail(400, 50006, 'Cannot send an empty message');
}

export function checkModal(modal) {
  checkLength(modal.custom_id, 100, 'data.custom_id', { required: true });
  checkLength(modal.title, 45, 'data.title', { required: true });
  checkLength(modal.components, 5, 'data.components', { required: true });
  for (const { label, component } of modal.components) {
    checkLength(label, 45, 'data.components.label', { required: true });
    checkLength(component.custom_id, 100, 'data.components.component.custom_id', { required: true });
    checkLength(component.value, 4000, 'data.components.component.value');
  }
}

/** Options follow the same rules as their command. */
export function checkCommand({ name = '', description, options = [] }) {
  if (!/^[-_\p{Ll}\p{N}]{1,32}$/u.test(name)) invalid('name', 'APPLICATION_COMMAND_INVALID_NAME', 'Name is invalid');
  checkLength(description, 100, 'description', { required: true });
  for (const option of options) checkCommand(option);
}

/** Whom a message notifies: user and role ids, and 'everyone'. Without `allowed_mentions`, all whom it names. */
export function pingsOf({ type, content, referenced_message: replied }, allowed) {
  const permits = (kind, id) => !allowed || allowed.parse?.includes(kind) || allowed[kind]?.includes(id);
  const named = (pattern, kind) => [...content.matchAll(pattern)].map(([, id]) => id).filter((id) => permits(kind, id));
  const repliedTo = type === MESSAGE.reply && (!allowed || allowed.replied_user) ? [replied.author.id] : [];
  const everyone = /@(everyone|here)/.test(content) && permits('everyone') ? ['everyone'] : [];
  return [...new Set([...named(/<@!?(\d+)>/g, 'users'), ...named(/<@&(\d+)>/g, 'roles'), ...repliedTo, ...everyone])];
}
