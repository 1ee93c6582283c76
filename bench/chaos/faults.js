// What goes wrong. Each fault is given the world and two seeded numbers below 1, and resolves once it has passed.
// Faults overlap, but `world.alone` gives each process or server one at a time.
import { PLATFORMS } from '../../test/support/messengers.js';
import { killOwn } from './fleet.js';

/** Longer than a gateway's lease, a session's and a job's lock. */
const PAUSE_MS = 10_000;
const MODEL_ERRORS = [{ status: 500 }, { status: 529 }, { status: 429 }, { text: 'cut off', fault: 'reset' }];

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
  'Redis restarted': restart(({ fleet }) => fleet.redis, 'stop'),
  'Redis wiped': ({ fleet: { redis }, alone }) => alone(redis, redis.flush),
  'sockets dropped'({ chats }, resumable) {
    const { slack, discord, telegram } = chats.messengers;
    slack.server.dropSocket();
    discord.server.dropSocket({ resumable: resumable < 0.5 });
    telegram.server.outage()();
  },
  'requests lost': sendsFail({ drop: 'before' }),
  'responses lost': sendsFail({ drop: 'after' }),
  'rate limits': sendsFail({ status: 429, retryAfter: 1 }),
  'model errors': ({ script }, which, count) => script.fail(pick(MODEL_ERRORS, which), between(2, 12, count)),
};
