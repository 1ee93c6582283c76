import { execFileSync } from 'node:child_process';
import { findIn, findProgram } from '../../libs/programs/find.js';
import { ensureInstalled } from '../../libs/programs/install.js';
import { placesHere, programFolders } from '../../libs/programs/places.js';

/** Each program that these tests run, with its package. Where it names none of conda-forge's, it is Debian's. */
const PACKAGES = {
  nginx: { title: 'nginx', conda: 'nginx', apt: 'nginx-light', brew: 'nginx' },
  openssl: { title: 'OpenSSL', conda: 'openssl', apt: 'openssl', brew: 'openssl' },
  pgbouncer: { title: 'PgBouncer', apt: 'pgbouncer', brew: 'pgbouncer' },
  tinyproxy: { title: 'tinyproxy', apt: 'tinyproxy-bin', brew: 'tinyproxy' },
  'prometheus-alertmanager': { title: 'Alertmanager', apt: 'prometheus-alertmanager' },
  chromium: { title: 'Chromium', apt: 'chromium' },
  helm: { title: 'Helm', conda: 'kubernetes-helm', apt: 'helm', brew: 'helm' },
  promtool: { title: 'promtool', apt: 'prometheus', brew: 'prometheus' },
};

/** Debian keeps nginx in a folder that is on root's PATH alone. */
const places = { ...placesHere(), path: [...placesHere().path, '/usr/sbin'] };

export const pathOf = (program) => findProgram(program, places);

const installer = {
  places,
  isRoot: process.geteuid() === 0,
  atTerminal: process.stdin.isTTY === true,
  confirm: async () => true,
  say: console.error,
};

async function findNode(fits) {
  for (const folder of await programFolders(places)) {
    const node = await findIn([folder], 'node');
    if (node && fits(Number.parseInt(execFileSync(node, ['-p', 'process.versions.node']), 10))) return node;
  }
}

/** Gives the path of that major version of Node. Few tests need one, so a machine that cannot get it runs the rest. */
export async function installNode(major, { orLater = false } = {}) {
  const find = () => findNode((found) => found === major || (orLater && found > major));
  const wanted = { title: `Node ${major}`, conda: `nodejs=${major}`, apt: 'nodejs', brew: 'node' };
  await ensureInstalled(wanted, find, installer);
  return find();
}

/** Installs those that are missing. */
export default async function setup() {
  for (const [program, wanted] of Object.entries(PACKAGES)) {
    await ensureInstalled(wanted, () => pathOf(program), installer);
  }
}
