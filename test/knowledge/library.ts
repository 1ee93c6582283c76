import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { redactor } from '../../libs/core/secrets.js';
import { scopeOf, sourcesOf } from '../../libs/knowledge/scope.js';
import { searchKnowledge } from '../../libs/knowledge/search.js';
import { syncNow } from '../../libs/knowledge/syncer.js';
import { sourceState } from '../../libs/store/knowledge/sources.js';
import { openStore } from '../../libs/store/store.js';
import { folder } from '../config/folder.js';
import { createDatabase, query } from '../support/postgres.js';

export const HANDBOOK = {
  knowledge: { handbook: { path: 'handbook', url: 'https://wiki.example.org/{path}' } },
  agents: { default: { knowledge: ['handbook'] } },
};

/** A config, a folder of documents and a database, with no bot. Paths are in the folder `handbook`. */
export async function library(files = {}, settings: object = HANDBOOK, env = {}) {
  const { cwd, load } = folder();
  const url = await createDatabase();
  const configure = (written) => load({ 'agate.yaml': JSON.stringify(written) }, { DATABASE_URL: url, ...env });
  const config = await configure(settings);
  const store = openStore(url, silentLog);
  onTestFinished(store.close);
  const services = { config, store, redact: redactor(config.secrets), log: silentLog };
  const [source] = sourcesOf(config);
  const path = (name) => join(cwd, 'handbook', name);
  let seconds = 1_700_000_000;

  function write(written) {
    for (const [name, content] of Object.entries(written)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
      utimesSync(path(name), ++seconds, seconds);
    }
  }
  write(files);
  const search = (text, agent = 'default') => searchKnowledge(store, scopeOf(config, agent), text, 8);
  return {
    ...services,
    services,
    cwd,
    source,
    configure,
    path,
    write,
    search,
    sync: (options = {}, which = source) =>
      syncNow(services, which, { signal: new AbortController().signal, ...options }),
    found: async (text, agent = 'default') => (await search(text, agent)).map(({ document }) => document),
    state: () => sourceState(store, source.id),
    sql: (text) => query(url, text),
  };
}
