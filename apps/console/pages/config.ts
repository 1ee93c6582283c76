import type { Handler } from 'hono';
import { html } from 'hono/html';
import { messageOf } from '../../../libs/core/errors.js';
import { driftAmong } from '../../../libs/reload/drift.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { listConfigChanges } from '../../../libs/store/config-changes.js';
import { type RunningProcess, runningProcesses } from '../../../libs/store/processes.js';
import { dateTime, empty, type Html, prose, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import type { SignedIn } from '../views/visit.js';

/** Reads this process's config files as they are now, and gives their hash. It rejects if they are broken. */
export type HashFiles = () => Promise<string>;

const CHANGES_SHOWN = 100;

const banner = (headline: Html | string, body: Html): Html =>
  html`<div class="banner warn"><header><h2>${headline}</h2></header>${body}</div>`;

/** The running processes, and a warning for each whose config differs. */
export async function configStatus(
  { store, redact }: Runtime,
  hashFiles: HashFiles,
): Promise<{ processes: RunningProcess[]; warnings: Html[] }> {
  const warnings: Html[] = [];
  const fileHash = await hashFiles().catch((error: unknown) => {
    warnings.push(
      banner('The config files are broken, so a reload or a start would fail.', prose(redact(messageOf(error)))),
    );
    return undefined;
  });
  const processes = await runningProcesses(store);
  for (const { name, message } of driftAmong(processes, fileHash))
    warnings.push(banner(html`The config of ${words(name)} differs.`, prose(message)));
  return { processes, warnings };
}

export const configPage =
  (runtime: Runtime, hashFiles: HashFiles): Handler<SignedIn> =>
  async (c) => {
    const { timezone } = runtime.config;
    const { processes, warnings } = await configStatus(runtime, hashFiles);
    const running = processes.map(({ name, configHash }) => [words(name), html`<code>${configHash}</code>`]);
    const changes = (await listConfigChanges(runtime.store, CHANGES_SHOWN)).map((change) => [
      dateTime(change.at, timezone),
      words(change.by),
      words(change.process),
      html`<code>${change.configHash}</code>`,
      words(change.keys.join(', ')),
    ]);
    const body = html`
      <header><h1>Config</h1><span class="muted">What each process runs, and the latest changes. Times are ${timezone}.</span></header>
      <div id="config" class="stack" data-live>
        ${warnings.length > 0 ? warnings : html`<p class="banner good">Every process runs the config that is in the files.</p>`}
        <div class="card">${table(['Process', 'Config'], running)}</div>
        <div class="card">
          ${changes.length > 0 ? table(['When', 'By', 'Process', 'Config', 'Keys'], changes) : empty('No change has been recorded.')}
        </div>
      </div>`;
    return page(c, 'Config', body);
  };
