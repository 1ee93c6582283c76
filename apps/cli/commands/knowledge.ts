import type { Command } from 'commander';
import type { Config } from '../../../libs/config/config.js';
import { requireVariables } from '../../../libs/config/load.js';
import { suggest } from '../../../libs/config/problems.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { redactor } from '../../../libs/core/secrets.js';
import {
  agentsOf,
  locationOf,
  type NamedSource,
  type Scope,
  scopeOf,
  sourcesOf,
} from '../../../libs/knowledge/scope.js';
import { sourceState } from '../../../libs/store/knowledge/sources.js';
import type { Store } from '../../../libs/store/store.js';
import type { Boot } from '../boot.js';
import { show } from '../output.js';
import { foundText, listText, progressOf, type SourceView, type SyncView, syncText } from '../views/knowledge.js';
import { withStoreOrNew } from '../with-store.js';

const PASSAGES = 8;

function requireName(kind: string, name: string, names: string[]): void {
  if (names.includes(name)) return;
  throw new OperatorError(`There is no ${kind} ${JSON.stringify(name)}. ${names.length ? suggest(name, names) : ''}`);
}

/** The sources with these names, or all. */
function chosen(config: Config, names: string[]): NamedSource[] {
  requireVariables(config, 'knowledge');
  for (const name of names) requireName('source', name, Object.keys(config.knowledge));
  return sourcesOf(config).filter(({ name }) => names.length === 0 || names.includes(name));
}

async function viewOf(store: Store, config: Config, source: NamedSource): Promise<SourceView> {
  const { problems, ...state } = await sourceState(store, source.id);
  return {
    name: source.name,
    kind: source.kind,
    location: redactor(config.secrets)(locationOf(source)),
    agents: agentsOf(config, source),
    ...state,
    problems: problems.map(({ document, message }) => ({ document, message })),
  };
}

async function sync(store: Store, { config, redact }: Boot, names: string[]): Promise<SyncView[]> {
  const { dropUnwanted, syncNow } = await import('../../../libs/knowledge/syncer.js');
  const services = { config, store, redact };
  const { signal } = new AbortController();
  const views: SyncView[] = [];
  for (const source of chosen(config, names)) {
    const { end, ...progress } = progressOf(source.name);
    const changes = await syncNow(services, source, { signal, ...progress }).finally(end);
    views.push({ ...(await viewOf(store, config, source)), changes });
  }
  await dropUnwanted(services, signal);
  return views;
}

function scopeFor(config: Config, { agent, source }: { agent?: string; source?: string }): Scope {
  const sources = chosen(config, source === undefined ? [] : [source]);
  if (agent === undefined) return { sources, timezone: config.timezone };
  requireName('agent', agent, Object.keys(config.agents));
  const scope = scopeOf(config, agent);
  if (source === undefined) return scope;
  if (scope.sources.some(({ name }) => name === source)) return { sources, timezone: config.timezone };
  throw new OperatorError(`The agent ${agent} does not search ${source}. Add it to agents.${agent}.knowledge.`);
}

export function define(command: Command): Command {
  command.description('index and search the documents that agents answer from');
  const subcommand = (usage: string, description: string): Command =>
    command.command(usage).description(description).option('--json', 'print JSON');

  subcommand('sync [sources...]', 'read what has changed in every source, or in these').action((names, options) =>
    withStoreOrNew(async (store, boot) => {
      const views = await sync(store, boot, names);
      show(options, views, syncText);
      if (views.some(({ changes }) => !changes)) process.exitCode = 1;
    }),
  );
  subcommand('search <query...>', 'show the passages that match best')
    .option('--agent <name>', 'search as this agent does: its sources and its verified answers')
    .option('--source <name>', 'search only this source')
    .action((words: string[], options) =>
      withStoreOrNew(async (store, { config }) => {
        const { searchKnowledge, unsyncedSources } = await import('../../../libs/knowledge/search.js');
        const scope = scopeFor(config, options);
        for (const name of await unsyncedSources(store, scope))
          console.error(`${name} has not been synced yet. Run \`agate knowledge sync\`.`);
        show(options, await searchKnowledge(store, scope, words.join(' '), PASSAGES), foundText);
      }),
    );
  subcommand('list', 'list the sources, and what could not be read').action((options) =>
    withStoreOrNew(async (store, { config }) => {
      show(options, await Promise.all(sourcesOf(config).map((source) => viewOf(store, config, source))), listText);
    }),
  );
  return command;
}
