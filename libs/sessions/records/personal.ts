import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { MESSENGERS } from '../../channels/messengers.js';
import type { Config } from '../../config/config.js';
import { historyFile, receivedFolder } from '../../config/folders.js';
import { OperatorError } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { repeat } from '../../core/loops.js';
import { osUserName } from '../../core/os-user.js';
import { dropTiesOf, dropTiesUnusedSince, tiesOf } from '../../store/console/ties.js';
import { absentOwners, listCredentials } from '../../store/credentials.js';
import { loadFile } from '../../store/files.js';
import { forgetAbsent, membershipsOf } from '../../store/memberships.js';
import * as rows from '../../store/personal.js';
import { deskHoldingsOf, eraseAnswersOf, hasDeskRowsOf } from '../../store/personal-desk.js';
import { listReviews } from '../../store/reviews.js';
import { dropExpiredSignIns } from '../../store/sign-ins.js';
import type { Store } from '../../store/store.js';
import { removeFolders } from '../../tools/files/conversation.js';
import { INSTALLATION } from '../../tools/mcp/auth/grant.js';
import { openVault } from '../../tools/mcp/auth/vault.js';
import { upgradeFiles } from '../../tools/upgrade/upgrade.js';
import type { Runtime } from '../runtime.js';
import { type TurnRecord, turnsOf } from './record.js';
import { eraseVotes } from './votes.js';

export type Subject = rows.PersonId | { sessionId: string };

const RETAIN_EVERY_MS = 3_600_000;
/** How long the gateway goes on asking about the groups of someone who has been silent. */
const KEEP_GROUPS_MS = 30 * 86_400_000;
const SESSIONS_PER_READ = 200;

export const sessionsOf = async (store: Store, subject: Subject): Promise<string[]> =>
  'sessionId' in subject ? [subject.sessionId] : rows.sessionsOfPerson(store, subject);

const ownerOf = ({ platform, id }: rows.PersonId): string => `${platform}:${id}`;

/** Where a person is signed in. No export holds a token. */
async function signInsOf(store: Store, subject: Subject): Promise<{ signIns?: object[]; ties?: object[] }> {
  if ('sessionId' in subject) return {};
  const own = await listCredentials(store, { owner: ownerOf(subject) });
  return {
    signIns: own.map(({ server, connectedAt }) => ({ server, connectedAt })),
    ties: await tiesOf(store, subject),
  };
}

/** A terminal's history outlasts its sessions. */
export async function isKnown({ state }: Config, store: Store, person: rows.PersonId): Promise<boolean> {
  const isHere = person.platform === 'local' && person.id === osUserName();
  if (isHere && existsSync(historyFile(state.dataDir))) return true;
  if ((await listCredentials(store, { owner: ownerOf(person) })).length > 0) return true;
  if ((await tiesOf(store, person)).length > 0) return true;
  return (await rows.hasRowsOf(store, person)) || hasDeskRowsOf(store, person);
}

const wasAskedBy = ({ events }: TurnRecord, { platform, id }: rows.PersonId): boolean =>
  events.some(
    (event) =>
      event.type === 'turn_started' && event.asker.address.platform === platform && event.asker.person.id === id,
  );

/** The questions that these turns handed over, each with the thread and the files on its card, and the reviewer's answer. */
async function handoversIn(store: Store, sessionId: string, turns: TurnRecord[]): Promise<object[]> {
  const turnIds = new Set(turns.map(({ id }) => id));
  return (await listReviews(store, { sessionId })).flatMap(({ id, turnId, createdAt, item, decision }) => {
    if (item.subject.kind !== 'question' || !turnIds.has(turnId)) return [];
    const { summary, thread, files } = item.subject;
    return { id, turnId, createdAt, question: item.request, summary, thread, files, decision };
  });
}

/** One JSON document, in pieces, so that no more than one session's record or one file is in memory at a time. */
export async function* exportOf(store: Store, subject: Subject): AsyncGenerator<string> {
  const holdings = {
    ...(await rows.holdingsOf(store, subject)),
    ...(await deskHoldingsOf(store, subject)),
    ...(await signInsOf(store, subject)),
    ...('platform' in subject && { groups: await membershipsOf(store, subject) }),
  };
  yield `${JSON.stringify({ of: subject, exportedAt: new Date(), ...holdings }).slice(0, -1)},"sessions":[`;
  for (const [position, id] of (await sessionsOf(store, subject)).entries()) {
    const turns = (await turnsOf(store, id)).filter((turn) => 'sessionId' in subject || wasAskedBy(turn, subject));
    const handovers = await handoversIn(store, id, turns);
    yield `${position > 0 ? ',' : ''}\n${JSON.stringify({ id, turns, handovers }).slice(0, -1)},"files":[`;
    // Of a shared session, a person gets only the files that their own messages and turns name.
    const named = JSON.stringify([holdings.messages, turns]);
    const fileIds = (await rows.fileIdsOf(store, id)).filter(
      (fileId) => 'sessionId' in subject || named.includes(fileId),
    );
    for (const [index, fileId] of fileIds.entries()) {
      const base64 = Buffer.from((await loadFile(store, id, fileId)) ?? []).toString('base64');
      yield `${index > 0 ? ',' : ''}\n${JSON.stringify({ id: fileId, base64 })}`;
    }
    yield ']}';
  }
  yield ']}\n';
}

async function eraseWhole({ state }: Config, store: Store, sessionId: string, ifIdleSince?: Date): Promise<void> {
  const received = (await rows.ownTerminalFileIds(store, sessionId)).map((id) => receivedFolder(state.dataDir, id));
  await rows.eraseSession(store, sessionId, {
    ifIdleSince,
    replaying: MESSENGERS.filter(({ readsHistoryBack }) => readsHistoryBack).map(({ platform }) => platform),
    async alongside() {
      await removeFolders(state, sessionId);
      for (const folder of received) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  });
}

/** A person's words are woven into the history of each session that they wrote in, so all of those go whole. */
export async function erase(config: Config, store: Store, log: Log, subject: Subject): Promise<void> {
  const parent = 'sessionId' in subject ? await rows.parentSessionOf(store, subject.sessionId) : undefined;
  if (parent)
    throw new OperatorError(`That is a sub-agent, whose task and report are in session ${parent}. Erase that one.`);
  await upgradeFiles(config, store, log);
  if ('platform' in subject && subject.platform === 'local')
    await rm(historyFile(config.state.dataDir), { force: true });
  const scheduled = await rows.eraseSchedules(store, subject);
  for (const sessionId of new Set([...scheduled, ...(await sessionsOf(store, subject))]))
    await eraseWhole(config, store, sessionId);
  if ('sessionId' in subject) return;
  await openVault(store, config.state).disconnect({ owner: ownerOf(subject) });
  await dropTiesOf(store, subject);
  await eraseAnswersOf(store, subject);
  await eraseVotes(store, subject);
  await rows.erasePersonalRest(store, subject);
}

/** A person's sign-ins go with the last of their sessions, and a tie once it has gone unused for as long. */
async function disconnectAbsent({ state, console: { oidc } }: Config, store: Store, since: Date): Promise<void> {
  await dropTiesUnusedSince(store, since, oidc?.operators ?? []);
  for (const owner of await absentOwners(store, since)) {
    if (owner !== INSTALLATION) await openVault(store, state).disconnect({ owner });
  }
}

/** One that cannot be erased is left for the next pass, so that it keeps no other. */
async function eraseIdle({ config, store, log }: Runtime, signal: AbortSignal): Promise<void> {
  const failed: string[] = [];
  while (config.retention !== undefined && !signal.aborted) {
    const since = new Date(Date.now() - config.retention);
    const idle = await rows.sessionsIdleSince(store, since, SESSIONS_PER_READ, failed);
    if (idle.length === 0) return disconnectAbsent(config, store, since);
    let sessions = 0;
    for (const sessionId of idle) {
      try {
        await eraseWhole(config, store, sessionId, since);
        sessions++;
      } catch (err) {
        failed.push(sessionId);
        log.error({ err, sessionId }, 'A session could not be erased. It is tried again in an hour.');
      }
    }
    if (sessions > 0) log.info({ sessions }, 'Erased sessions that were past the retention period');
  }
}

/** Erases the sessions that have been silent for the retention period, if there is one. Their schedules go on. */
export function retain(runtime: Runtime, signal: AbortSignal): Promise<void> {
  const { config, store, log } = runtime;
  const loop = { name: 'apply the retention period', everyMs: RETAIN_EVERY_MS, isChore: true, log, signal };
  return repeat(loop, async () => {
    await rows.dropSpentRows(store);
    await dropExpiredSignIns(store);
    await forgetAbsent(store, Math.min(KEEP_GROUPS_MS, config.retention ?? KEEP_GROUPS_MS));
    await eraseIdle(runtime, signal);
  }).done;
}
