// What goes wrong. Each fault is given the world and three seeded numbers below 1, and resolves once it has passed.
// Faults overlap, but `world.alone` gives each process or server one at a time.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PLATFORMS } from '../../test/support/messengers.js';
import { killOwn } from './fleet.js';

/** Longer than a gateway's lease, a session's and a job's lock. */
const PAUSE_MS = 10_000;
const MODEL_ERRORS = [{ status: 500 }, { status: 529 }, { status: 429 }, { text: 'cut off', fault: 'reset' }];
const OUTAGE_ERRORS = [{ status: 529 }, { status: 503 }];
const FLAPS = 7;

const pick = (list, die) => list[Math.floor(die * list.length)];
const between = (low, high, die) => Math.round(low + die * (high - low));

const anyWorker = ({ fleet }, die) => pick(fleet.workers, die);
function activeGateway({ fleet: { gateways } }, die) {
  const active = gateways.filter((each) => each.isActive());
  return pick(active.length > 0 ? active : gateways, die);
}

const outage = (world, target, how, die) =>
  world.alone(target, async () => {
    await target[how]();
    await world.sleep(between(200, 3000, die));
    await target.start();
  });

const restart = (choose, how) => (world, which, length) => outage(world, choose(world, which), how, length);

const pause = (choose) => (world, which) => {
  const target = choose(world, which);
  return world.alone(target, async () => {
    target.signal('SIGSTOP');
    await world.sleep(PAUSE_MS);
    target.signal('SIGCONT');
  });
};

/** The next effect, before its tool has answered. There may be none near the end of a run. */
function nextEffect({ effects, until }) {
  const { length } = effects();
  return until(() => effects()[length], 5000);
}

/** On all three messengers. */
const sendsFail = (fault) => (world, _, count) => {
  for (const platform of PLATFORMS) {
    const { server, sendMethod } = world.chats.messengers[platform];
    server.inject({ method: sendMethod, times: between(1, 4, count), ...fault });
  }
};

/** Does something to the link between a server and one process, or one time in four to those of all processes. */
const onLinks =
  (server, trouble) =>
  (world, which, ...dice) => {
    const { members } = world.fleet;
    const links = (which < 0.25 ? members : [pick(members, (which - 0.25) / 0.75)]).map(({ links }) => links[server]);
    return Promise.all(
      links.map((link) =>
        world.alone(link, async () => {
          await trouble(link, world.sleep, ...dice);
          link.set({});
        }),
      ),
    );
  };

async function cut(link, sleep, length) {
  link.set({ isCut: true });
  await sleep(between(0, 5000, length));
}

/** What was sent meanwhile then arrives late, or else is lost with its connection. */
async function blackHole(link, sleep, length, ending) {
  link.set({ isSilent: true });
  await sleep(between(2000, 1.5 * PAUSE_MS, length));
  if (ending < 0.5) link.set({ isCut: true });
}

async function slow(link, sleep, length, delay) {
  link.set({ delayMs: between(20, 500, delay) });
  await sleep(between(3000, PAUSE_MS, length));
}

/** Half of the outages say in `Retry-After` when they will end. */
const providerDown =
  (model) =>
  ({ script, sleep, alone }, which, length, announced) =>
    alone(model, async () => {
      const lastsMs = between(20_000, 60_000, length);
      const endsAt = performance.now() + lastsMs;
      const secondsLeft = () => String(Math.max(1, Math.ceil((endsAt - performance.now()) / 1000)));
      const limited = () => ({ status: 429, headers: { 'retry-after': secondsLeft() } });
      const end = script.takeDown(model, announced < 0.5 ? limited : () => pick(OUTAGE_ERRORS, which));
      await sleep(lastsMs).finally(end);
    });

/** Changes a limit that no turn comes near, and sends SIGHUP to every process that is up. */
function reloadConfig({ dir, fleet }, which) {
  const file = join(dir, 'agate.yaml');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  config.agents.default.limits = { ...config.agents.default.limits, rounds: between(100, 1000, which) };
  // A process that is starting must not read half a file.
  writeFileSync(`${file}.new`, JSON.stringify(config));
  renameSync(`${file}.new`, file);
  for (const member of fleet.members) if (member.isRunning()) member.signal('SIGHUP');
}

/** The faults that are people, or bring some: this many new conversations at once, each with one message of this kind. */
export const RUSHES = {
  'lock queue': { kind: 'queued', count: 24 },
  'huge answers': { kind: 'huge', count: 3 },
  'Postgres flapping': { kind: 'slow', count: 6 },
};

/** The least time between two of a kind, for those that would otherwise fill a dense run from end to end. */
export const SPACING_MS = {
  'model down': 240_000,
  'judge down': 240_000,
  'Postgres flapping': 240_000,
  'lock queue': 60_000,
  'huge answers': 60_000,
};

export const FAULTS = {
  'worker killed': restart(anyWorker, 'kill'),
  'worker drained': restart(anyWorker, 'stop'),
  'worker paused': pause(anyWorker),
  async 'worker killed during an effect'(world, which, length) {
    const effect = await nextEffect(world);
    const worker = world.fleet.workers.find((each) => each.owns(effect?.pid)) ?? anyWorker(world, which);
    await outage(world, worker, 'kill', length);
  },
  async 'tool server killed during an effect'(world) {
    killOwn((await nextEffect(world))?.pid);
  },
  'gateway killed': restart(activeGateway, 'kill'),
  'gateway drained': restart(activeGateway, 'stop'),
  'gateway paused': pause(activeGateway),
  'Postgres restarted': restart(({ fleet }) => fleet.postgres, 'stop'),
  'Postgres killed': ({ fleet: { postgres }, alone, sleep }) =>
    alone(postgres, async () => {
      postgres.kill();
      await sleep(2000);
    }),
  /** The workers reach it only for moments, each too short for a slow turn. */
  async 'Postgres flapping'({ fleet, sleep, alone }) {
    async function flap(link) {
      for (let count = 0; count < FLAPS; count++) {
        await sleep(2500);
        link.set({ isCut: true });
        await sleep(3500);
        link.set({});
      }
    }
    await Promise.all(fleet.workers.map(({ links }) => alone(links.postgres, () => flap(links.postgres))));
  },
  'Postgres link cut': onLinks('postgres', cut),
  'Postgres link silent': onLinks('postgres', blackHole),
  'Postgres link slow': onLinks('postgres', slow),
  'Redis link cut': onLinks('redis', cut),
  'Redis link silent': onLinks('redis', blackHole),
  'Redis link slow': onLinks('redis', slow),
  'Redis restarted': restart(({ fleet }) => fleet.redis, 'stop'),
  'Redis wiped': ({ fleet: { redis }, alone }) => alone(redis, redis.flush),
  'sockets dropped'({ chats }, resumable) {
    const { slack, discord, telegram } = chats.messengers;
    slack.server.dropSocket();
    discord.server.dropSocket({ resumable: resumable < 0.5 });
    telegram.server.outage()();
  },
  'config reloaded': async (world, which) => reloadConfig(world, which),
  'requests lost': sendsFail({ drop: 'before' }),
  'responses lost': sendsFail({ drop: 'after' }),
  'rate limits': sendsFail({ status: 429, retryAfter: 1 }),
  'model errors': ({ script }, which, count) => script.fail(pick(MODEL_ERRORS, which), between(2, 12, count)),
  'model down': providerDown('main'),
  'judge down': providerDown('judge'),
};

export const FAULT_NAMES = [...new Set([...Object.keys(FAULTS), ...Object.keys(RUSHES)])];
