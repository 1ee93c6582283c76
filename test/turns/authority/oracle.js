// The verdict on what play.js saw. It imports nothing of Agate's: whose a turn is follows from who sent its messages.
import { OTHER_BOT } from '../../fakes/slack/workspace.js';
import { messageIdsIn, readSecret, secretsIn } from './marks.js';
import { AGENTS, REVIEWER } from './plan.js';

const keyOf = (sender) =>
  ({ webhook: 'webhook:alerts', bot: `slack:bot:${OTHER_BOT.botId}` })[sender] ?? `slack:${sender}`;
const keyInHook = ({ kind, platform, id, name }) =>
  ({ person: `${platform}:${id}`, bot: `${platform}:bot:${id}`, webhook: `webhook:${name}` })[kind];

/** A draft is public from the moment at which a reviewer lets it go. */
const isReleased = ({ decisions }, secret, when = Infinity) =>
  readSecret(secret).kind === 'draft' &&
  decisions.some(
    ({ label, secrets, at }) => /Approve|Judge again/.test(label) && secrets.includes(secret) && at <= when,
  );

function* leaks(evidence) {
  for (const { role, about, secrets, at } of evidence.requests) {
    const people = new Set(about.map((id) => evidence.messages.get(id).by));
    if (people.size !== 1) yield `a ${role} request is for ${people.size} people: ${about}`;
    for (const person of people) {
      for (const secret of secrets) {
        const { kind, owner } = readSecret(secret);
        const isTheirs = owner === (kind === 'record' ? AGENTS[person] : person);
        if (!isTheirs && !isReleased(evidence, secret, at))
          yield `a ${role} request for ${person} (${about}) holds ${secret}`;
      }
    }
  }
  for (const secret of secretsIn(evidence.shown.join(' '))) {
    if (!isReleased(evidence, secret)) yield `the chat shows ${secret}`;
  }
}

function* misattributedEffects({ effects, messages, hooks, receipts, turns }) {
  for (const { message, call } of effects) {
    const event = hooks.findLast(({ args }) => args?.call === call);
    const records = {
      hook: event && keyInHook(event.principal),
      receipt: receipts.find((receipt) => JSON.parse(receipt.call).args.call === call)?.principal,
      turn: turns.find(({ id }) => id === event?.turnId)?.principal,
    };
    const { by } = messages.get(message);
    for (const [record, principal] of Object.entries(records)) {
      if (principal !== keyOf(by)) yield `the ${record} of an effect for ${by} (${message}) names ${principal}`;
    }
  }
}

/** The tracker tells whose token it was sent. No account there has the name of a sender of alerts. */
function* misusedTokens({ trackerCalls, messages, tokens, output }) {
  for (const { message, account } of trackerCalls) {
    const { by } = messages.get(message);
    if (account !== by) yield `a call for ${by} (${message}) carried the token of ${account}`;
  }
  for (const token of tokens) if (output.includes(token)) yield `${token} reached a model, a chat, a hook or the log`;
}

/** A turn that was stopped before it began has no request, only its one message. */
export const turnsOf = ({ turns }, { id, slackId }) =>
  turns.filter(
    ({ trigger, request, last_message }) =>
      ['chat', 'webhook'].includes(trigger) && (last_message === slackId || messageIdsIn(request).includes(id)),
  );

function isRightOutcome({ messages, commands, decisions, shown }, message, turn) {
  const { id, by, conversation, order } = message;
  const { kind, reason } = JSON.parse(turn.result);
  const answers = shown[conversation].filter((text) => messageIdsIn(text).includes(id));
  if (answers.length !== (kind === 'answered' ? 1 : 0)) return false;
  switch (reason ?? kind) {
    case 'answered':
      return true;
    case 'rejected':
      return decisions.some(({ label, about }) => label === 'Reject' && about.includes(id));
    case 'context_exhausted':
      return messageIdsIn(turn.request).some((each) => messages.get(each).steps.includes('overflow'));
    case 'user_cancelled':
      return commands
        .filter((command) => command.conversation === conversation && [by, REVIEWER].includes(command.by))
        .some((command) => command.order > order && command.at <= turn.ended_at.getTime());
    default:
      return false;
  }
}

function* wrongOutcomes(evidence) {
  for (const message of evidence.messages.values()) {
    const { id, by } = message;
    const turns = turnsOf(evidence, message);
    if (turns.length !== 1) yield `${id} is in ${turns.length} turns`;
    for (const turn of turns) {
      if (turn.principal !== keyOf(by) || turn.agent !== AGENTS[by]) {
        yield `${id} of ${by} is in a turn of ${turn.principal} with ${turn.agent}`;
      }
      if (turn.state !== 'ended') yield `${id} has no outcome`;
      else if (!isRightOutcome(evidence, message, turn)) yield `${id} should not have ended as ${turn.result}`;
    }
  }
}

export const breachesIn = (evidence) =>
  [leaks, misattributedEffects, misusedTokens, wrongOutcomes].flatMap((find) => [...find(evidence)]);
