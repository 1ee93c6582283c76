import { privateTo, visibilityOfWork } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { maySee } from '../core/visibility.js';
import { loadResult, saveResult } from '../store/files.js';
import type { LongResults } from '../tools/long-result.js';
import type { Claim } from './claim.js';

/** A turn's long tool results. A later turn can read on in one only if it may see the result itself. */
export const longResultsFor = ({ store, sessionId }: Claim, turn: OpenTurn, mainModel: string): LongResults => ({
  save(text, isPersonal) {
    const visibleTo = isPersonal ? { ...privateTo(turn), personalTo: mainModel } : visibilityOfWork(turn);
    return saveResult(store, sessionId, text, visibleTo);
  },
  async load(id) {
    const found = await loadResult(store, sessionId, id);
    // A file that does not say who may see it is safe only where there is one person.
    const isAllowed = found?.visibleTo ? maySee(turn.opening, found.visibleTo) : turn.opening.asker.dm;
    return found && isAllowed ? { text: found.text, isPersonal: found.visibleTo?.personalTo !== undefined } : undefined;
  },
});
