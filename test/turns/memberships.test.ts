import { expect, onTestFinished, test } from 'vitest';
import { bindingOf, isUndecided } from '../../libs/config/bindings.js';
import { silentLog } from '../../libs/core/log.js';
import { nextToCheck, storeMemberships } from '../../libs/store/memberships.js';
import { openStore } from '../../libs/store/store.js';
import { decideBinding } from '../../libs/turns/memberships.js';
import { eventually } from '../channels/conformance/fixture.js';
import { folder } from '../config/folder.js';
import { createDatabase } from '../support/postgres.js';

const asker = { person: { id: 'U01', name: 'U01' }, address: { platform: 'slack', chat: 'C01' }, dm: false };

/** A worker's view of an asker whose group no gateway has looked up yet. */
async function unchecked() {
  const config = await folder().load({ 'agate.yaml': 'bindings: [{ chat: "slack:C01", users: ["group:S01"] }]' });
  const store = openStore(await createDatabase(), silentLog);
  onTestFinished(store.close);
  const stopping = new AbortController();
  return { config, store, signal: stopping.signal, stop: (reason) => stopping.abort(reason) };
}

const isAskedFor = ({ store }) =>
  eventually(async () => expect(await nextToCheck(store, 'slack', ['S01'])).toBe('U01'));

test("a turn waits for a gateway to look up its asker's groups", async () => {
  const services = await unchecked();
  const deciding = decideBinding(services, { asker });
  await isAskedFor(services);
  await storeMemberships(services.store, { platform: 'slack', id: 'U01' }, ['S01'], new Map([['S01', true]]));
  await deciding;
  expect(bindingOf(services.config, asker)).toMatchObject({ users: ['group:S01'] });
});

test('without a gateway, the wait ends at its limit or when the turn is stopped, and grants nothing', async () => {
  const services = await unchecked();
  await decideBinding(services, { asker }, 1);
  expect(isUndecided(services.config, asker)).toBe(true);

  const deciding = decideBinding(services, { asker });
  services.stop(new Error('Stopped.'));
  await expect(deciding).rejects.toThrow('Stopped.');
});
