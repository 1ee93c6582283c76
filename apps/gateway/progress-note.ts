import { type MessagePart, SendError } from '../../libs/channels/channel.js';
import { plainDoc } from '../../libs/channels/markdown/build.js';
import { derivedId } from '../../libs/core/ids.js';
import { type BusyMessage, forgetNoteAttempt, recordNote, recordNoteAttempt } from '../../libs/store/progress.js';
import type { ActiveGateway } from './active.js';

/** The progress notes of one gateway. A note can be removed only by its id, so all care goes into keeping that. */
export interface Notes {
  /** Posts a message's note, or edits the one that it has. */
  show(message: BusyMessage, text: string): Promise<void>;
  remove(message: BusyMessage): Promise<void>;
  /** Resolves once no note is on its way, so that a gateway which stops leaves every id to the next one. */
  recorded(): Promise<void>;
}

/** Names one stretch of work on a message. A turn that is resumed begins another. */
export const keyOf = ({ sessionId, seq, resumedAt }: BusyMessage): string =>
  derivedId(sessionId, seq, resumedAt?.getTime() ?? 0, 'progress');

const noteOf = (text: string): MessagePart => ({ kind: 'message', doc: plainDoc(text), isProgressNote: true });
const DONE = noteOf('Done.');

export function createNotes({ channel, store, signal }: ActiveGateway): Notes {
  const posting = new Set<Promise<void>>();
  /** The ids of the notes that this gateway has posted, in case the database could not take them. */
  const posted = new Map<string, string>();
  const idOf = (message: BusyMessage): string | undefined => message.noteId ?? posted.get(keyOf(message));

  const send = (message: BusyMessage, note: MessagePart): Promise<string> =>
    channel.send(message.address, note, { id: keyOf(message), uncertainSince: message.noteSince });

  async function post(message: BusyMessage, note: MessagePart): Promise<void> {
    const isFirstAttempt = message.noteSince === undefined;
    if (isFirstAttempt) await recordNoteAttempt(store, message);
    const id = await send(message, note).catch(async (error: unknown) => {
      const didNotArrive = error instanceof SendError && error.failure.kind !== 'unknown';
      if (isFirstAttempt && didNotArrive) await forgetNoteAttempt(store, message);
      throw error;
    });
    posted.set(keyOf(message), id);
    await recordNote(store, message, id);
  }

  return {
    async show(message, text) {
      const id = idOf(message);
      if (id) {
        if (!message.noteId) await recordNote(store, message, id);
        await channel.edit(message.address, id, noteOf(text));
      } else if (!signal.aborted) {
        const work = post(message, noteOf(text));
        posting.add(work);
        await work.finally(() => posting.delete(work));
      }
    },

    async remove(message) {
      const { address, noteSince } = message;
      // A note whose id never came back is found by sending it again.
      const id = idOf(message) ?? (noteSince && (await send(message, DONE).catch(unlessPermanent)));
      if (id) {
        await channel.remove(address, id).catch((error: unknown) => {
          unlessPermanent(error);
          // A note that is too old to be removed must at least not say that the work goes on.
          return channel.edit(address, id, DONE).catch(unlessPermanent);
        });
      }
      posted.delete(keyOf(message));
    },

    recorded: async () => void (await Promise.allSettled(posting)),
  };
}

export function unlessPermanent(error: unknown): undefined {
  if (error instanceof SendError && error.failure.kind === 'permanent') return undefined;
  throw error;
}
