import { deliveriesOf } from '../store/browse.js';
import { countRun } from '../store/schedules.js';
import { latestOutcomes } from '../store/turns.js';
import type { Feature } from '../turns/feature.js';
import { runSchedules } from './ticker.js';
import { scheduleTools } from './tools.js';

export const schedules: Feature = {
  tools: scheduleTools,
  run: runSchedules,
  runsWith: ['schedules', 'timezone'],

  /**
   * Counts the runs in a row that failed. Silence is no failure. One that a person or a provider's outage stopped says
   * nothing about the schedule.
   */
  async onTurnEnd({ opening, progress, outcome }, { store, sessionId }, draft) {
    if (opening.trigger.kind !== 'schedule') return;
    if (outcome.kind === 'stopped' && (outcome.reason === 'user_cancelled' || progress.metLongOutage)) return;
    // That a chat refused all of an answer is known only after its turn, so it counts at the next.
    const previous = (await latestOutcomes(store, { sessionId }, 2)).find(({ id }) => id !== opening.id);
    const parts = previous?.delivery === 'failed' ? await deliveriesOf(store, [previous.id]) : [];
    const wasRefused = parts.length > 0 && parts.every(({ state }) => state === 'failed');
    draft.writes.push(countRun(sessionId, !['answered', 'shadowed', 'silent'].includes(outcome.kind) || wasRefused));
  },
};
