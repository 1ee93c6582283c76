import type { Config, KnowledgeSource } from '../config/config.js';
import { derivedId } from '../core/ids.js';

/** A source of today's config. */
export type NamedSource = KnowledgeSource & {
  name: string;
  /** Changes with its path or sitemap, so that a name that is pointed elsewhere never finds the old documents. */
  id: string;
};

/** What one search may see. */
export interface Scope {
  sources: NamedSource[];
  /** The agent whose verified answers are searched. */
  agent?: string;
  /** The IANA zone in which a verified answer's date is told. */
  timezone: string;
}

export const locationOf = (source: KnowledgeSource): string =>
  source.kind === 'folder' ? source.path : source.sitemap;

export const sourcesOf = ({ knowledge }: Pick<Config, 'knowledge'>): NamedSource[] =>
  Object.entries(knowledge).map(([name, source]) => ({ ...source, name, id: derivedId(name, locationOf(source)) }));

/** An agent's own sources and its own verified answers. */
export function scopeOf(config: Config, agent: string): Scope {
  const names = config.agents[agent]?.knowledge ?? [];
  return { sources: sourcesOf(config).filter(({ name }) => names.includes(name)), agent, timezone: config.timezone };
}

/** The names of the agents that search a source. */
export const agentsOf = ({ agents }: Config, { name }: NamedSource): string[] =>
  Object.keys(agents).filter((agent) => agents[agent]?.knowledge.includes(name));
