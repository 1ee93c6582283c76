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

async function findNode22() {
  for (const folder of await programFolders(places)) {
    const node = await findIn([folder], 'node');
    if (node && Number.parseInt(execFileSync(node, ['-p', 'process.versions.node']), 10) >= 22) return node;
  }
}

/** Gives the path of Node 22 or later. Only one test needs it, so a machine that cannot get it still runs the rest. */
export async function installNode22() {
  await ensureInstalled({ title: 'Node 22', conda: 'nodejs=22', apt: 'nodejs', brew: 'node' }, findNode22, installer);
  return findNode22();
}

/** Installs those that are missing. */
export default async function setup() {
  for (const [program, wanted] of Object.entries(PACKAGES)) {
    await ensureInstalled(wanted, () => pathOf(program), installer);
  }
}
