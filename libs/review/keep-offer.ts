import type { Config } from '../config/config.js';
import type { Decision, KeepAudience, ReviewItem } from '../store/records.js';
import { releasesAnswer } from './actions.js';

/** The action of the button with which a reviewer keeps a released answer as a verified one. */
export const KEEP = 'keep';

/** Who could be shown an agent's verified answers. An agent with no sources searches nothing, and so has none. */
export function keepAudienceOf(
  { agents, bindings }: Pick<Config, 'agents' | 'bindings'>,
  agent: string,
): KeepAudience | undefined {
  if (!agents[agent]?.knowledge.length) return undefined;
  const chats = bindings.filter((each) => each.agent === agent).map(({ platform, chat }) => `${platform}:${chat}`);
  return { agent, chats: [...new Set(chats)] };
}

const CHATS_NAMED = 10;

export function describeAudience({ agent, chats }: KeepAudience): string {
  const rest = chats.length > CHATS_NAMED ? [`${chats.length - CHATS_NAMED} more`] : [];
  const places = chats.length > 0 ? `, in ${[...chats.slice(0, CHATS_NAMED), ...rest].join(', ')}` : '';
  return `everyone who can ask the agent ${agent}${places}`;
}

/** Says what keeping this answer would make public, and to whom. Gives nothing if it cannot be kept. */
export function keepOffer({ keepFor, subject, asker }: ReviewItem, decision: Decision | undefined): string | undefined {
  if (!keepFor || !decision || !releasesAnswer(decision, subject.kind)) return undefined;
  const warning = asker.dm ? ' It was asked in a direct message.' : '';
  return `If you keep this as a verified answer, the question and the answer can be shown to ${describeAudience(keepFor)}.${warning}`;
}
