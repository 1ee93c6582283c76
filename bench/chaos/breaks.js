// Ways to break a guarantee, to show that the drill can fail. Each is one edit to the run's own copy of dist/.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const BREAKS = {
  /** Takes away waking the sessions whose job was lost. */
  'no-sweeper': {
    guarantee: 'outcome',
    file: 'libs/sessions/sweeper.js',
    from: 'wake(...stalled,',
    to: 'wake(',
  },
  /** Counts a claim against its turn even if an outage of Postgres cut it short. */
  'no-excuses': {
    guarantee: 'finished',
    file: 'libs/sessions/lease.js',
    from: 'isOutage || error instanceof HandedOver',
    to: 'error instanceof HandedOver',
  },
  /** Takes away running the suspects of a worker's death one at a time. */
  'no-quarantine': {
    guarantee: 'finished',
    file: 'libs/sessions/advance.js',
    from: 'runTurn && SUSPECT_ATTEMPTS',
    to: 'undefined',
  },
  /** Takes away waiting for a provider. */
  'no-patience': {
    guarantee: 'finished',
    file: 'libs/turns/provider-trouble.js',
    from: '!mayPass(failure)',
    to: 'true',
  },
  /** Takes away holding an answer that has failed. */
  'no-hold': {
    guarantee: 'checked',
    file: 'libs/verify/completion.js',
    from: "next: 'hold', escalation: revisions",
    to: "next: 'deliver', escalation: revisions",
  },
  /** Takes away the receipt before an effect. */
  'no-receipts': {
    guarantee: 'effects',
    file: 'libs/tools/dispatch.js',
    from: 'needsReceipt ? runOnce : runRepeatable',
    to: 'runRepeatable',
  },
  /** Takes away the approval of a tool under `ask`. */
  'no-asking': {
    guarantee: 'effects',
    file: 'libs/tools/authorize.js',
    from: "ask: ruling.verdict === 'ask'",
    to: 'ask: false',
  },
  /** Takes away holding a call back for a correction. */
  'no-steering': {
    guarantee: 'effects',
    file: 'libs/turns/steering.js',
    from: '(await unread(context)).length > 0',
    to: 'false',
  },
  /** Takes away keeping each person's messages in turns of their own. */
  'merged-turns': {
    guarantee: 'person',
    file: 'libs/sessions/next-action.js',
    from: 'principalKeyOf(first.asker) === principalKeyOf(next.asker)',
    to: 'true',
  },
  /** Takes away the check of whose work a `!stop` or `!new` may end. */
  'anyones-stop': {
    guarantee: 'person',
    file: 'libs/admission/stop.js',
    from: 'isOwn(each) || sender.reviews(each.asker)',
    to: 'true',
  },
  /** Takes away looking for a send that may have arrived. */
  'no-reconciling': {
    guarantee: 'single',
    file: 'libs/store/outbox.js',
    from: 'row.uncertain_since ?? undefined',
    to: 'undefined',
  },
};

export async function applyBreak(dist, name) {
  const { file, from, to } = BREAKS[name];
  const pieces = (await readFile(join(dist, file), 'utf8')).split(from);
  if (pieces.length !== 2) throw new Error(`The break ${name} needs "${from}" exactly once in ${file}. Update it.`);
  await writeFile(join(dist, file), pieces.join(to));
}
