import { privateTo, visibilityOfWork } from '../agent/history.js';
import type { OpenTurn } from '../agent/state.js';
import { maySee } from '../core/visibility.js';
import { loadResult, saveResult } from '../store/files.js';
import type { LongResults } from '../tools/long-result.js';
import type { Claim } from './claim.js';

/** A turn's long tool results. A later turn can read on in one only if it may see the result itself. */
export const longResultsFor = ({ store, sessionId }: Claim, turn: OpenTurn, mainModel: string): LongResults => ({
  save(text, { personal, perPrincipal }) {
    const visibleTo = personal || perPrincipal ? privateTo(turn) : visibilityOfWork(turn);
    return saveResult(store, sessionId, text, personal ? { ...visibleTo, personalTo: mainModel } : visibleTo);
  },
  async load(id) {
    const { text, visibleTo } = (await loadResult(store, sessionId, id)) ?? {};
    // A file that does not say who may see it is safe only where there is one person.
    const isAllowed = visibleTo ? maySee(turn.opening, visibleTo) : turn.opening.asker.dm;
    if (text === undefined || !isAllowed) return undefined;
    return {
      text,
      personal: visibleTo?.personalTo ? true : undefined,
      perPrincipal: visibleTo?.principal ? true : undefined,
    };
  },
});
