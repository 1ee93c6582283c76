// A program that sends alerts. Like Alertmanager, it tries until a delivery is taken, and any process may take it.
import { requestFor } from './kinds.js';

export const WEBHOOK_ENV = { DRILL_WEBHOOK_SECRET: 'the-secret-of-the-drills-webhooks' };

const PATIENCE_MS = 3000;
const AGAIN_MS = 200;

export function createSender({ members }, sleep) {
  let tries = 0;

  async function isTaken(alert) {
    const response = await fetch(`${members[tries++ % members.length].consoleUrl()}/hooks/${alert.webhook}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${WEBHOOK_ENV.DRILL_WEBHOOK_SECRET}`, 'idempotency-key': alert.id },
      body: JSON.stringify({ group: 'drill', summary: requestFor(alert) }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    }).catch(() => undefined);
    await response?.body?.cancel();
    return response?.status === 202;
  }

  /** Each alert is delivered twice, as if the first acknowledgement had been lost. */
  return async (alert) => {
    for (let taken = 0; taken < 2; ) {
      if (await isTaken(alert)) taken++;
      else await sleep(AGAIN_MS);
    }
  };
}
