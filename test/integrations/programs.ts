import { findProgram } from '../../libs/programs/find.js';
import { ensureInstalled } from '../../libs/programs/install.js';
import { placesHere } from '../../libs/programs/places.js';

/** Each program that these tests run, with its package. conda-forge has no Chromium, so that falls to apt. */
const PACKAGES = {
  nginx: { title: 'nginx', conda: 'nginx', apt: 'nginx-light', brew: 'nginx' },
  openssl: { title: 'OpenSSL', conda: 'openssl', apt: 'openssl', brew: 'openssl' },
  pgbouncer: { title: 'PgBouncer', conda: 'pgbouncer', apt: 'pgbouncer', brew: 'pgbouncer' },
  tinyproxy: { title: 'tinyproxy', conda: 'tinyproxy', apt: 'tinyproxy-bin', brew: 'tinyproxy' },
  chromium: { title: 'Chromium', conda: 'chromium', apt: 'chromium' },
};

/** Debian keeps nginx in a folder that is on root's PATH alone. */
const places = { ...placesHere(), path: [...placesHere().path, '/usr/sbin'] };

export const pathOf = (program) => findProgram(program, places);

/** Installs those that are missing. */
export default async function setup() {
  const installer = {
    places,
    isRoot: process.geteuid() === 0,
    atTerminal: process.stdin.isTTY === true,
    confirm: async () => true,
    say: console.error,
  };
  for (const [program, wanted] of Object.entries(PACKAGES)) {
    await ensureInstalled(wanted, () => pathOf(program), installer);
  }
}
