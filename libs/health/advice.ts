import { messengerOf } from '../channels/messengers.js';
import type { Config } from '../config/config.js';
import { MEMBERSHIP_LASTS_MINUTES } from '../config/groups.js';
import { tokensToSet } from '../config/messengers-schema.js';
import { namesJev } from '../config/models-schema.js';
import type { Failure, ModelCause, Outage, Subject } from '../core/outage.js';
import { nameOf } from '../models/catalog.js';
import { platform } from '../store/schemas/address.js';

// All that the console and the desk say about a fault. It is made of fixed text and of names from the config.

/** A fault that shows in the rows of the work itself, and so is never stored. */
export type Holdup =
  { component: 'queue'; cause: 'unworked' | 'slow' } | { component: 'deliveries'; cause: 'slow' | 'refused' };

export interface Advice {
  /** What is wrong. */
  headline: string;
  /** What it means for askers. */
  effect: string;
  /** What the operator should do. */
  remedy: string;
  /** False where askers still get their answers, in full and in time. */
  hurts: boolean;
}

export type AdviceConfig = Pick<Config, 'models' | 'providers' | 'verify'>;

const messenger = (name: string): ReturnType<typeof messengerOf> => messengerOf(platform.parse(name));

export function titleOf({ component, name }: Subject): string {
  switch (component) {
    case 'model':
      return `The model ${name}`;
    case 'fallback':
      return `The fallback model ${name}`;
    case 'judge':
      return `The judge ${name}`;
    case 'messenger':
      return messenger(name).label;
    case 'group':
      return `The group ${name}`;
    case 'mcp':
      return `The MCP server ${name}`;
    case 'disk':
      return `The disk of ${name}`;
  }
}

const keyOf = (model: string, { providers }: AdviceConfig): string =>
  Object.entries(providers).find(([name]) => model.startsWith(`${name}/`))?.[1].apiKeyEnv ?? "its provider's key";

const modelFaults = (key: string): Record<ModelCause | 'no_verdict', [state: string, remedy: string]> => ({
  key: [
    'is down: its key was refused',
    `Set ${key} to a key that may use this model. Then run "agate reload", or restart Agate if it is not in .env.`,
  ],
  credit: ['is down: its account is out of credit', 'Add credit to the account, or raise its spending limit.'],
  request: [
    'is down: its provider refuses the requests',
    "Check the model's name and the provider's base URL in agate.yaml. The log has the provider's reason.",
  ],
  rate_limit: ['is over its rate limit', 'Ask the provider for a higher limit, or lower lanes.global.'],
  unavailable: ['is down', "Check the provider's status page, the network and the provider's base URL."],
  slow: ['does not answer in time', "Check the provider's status page and the network, or choose a faster model."],
  no_verdict: [
    'gives no usable verdicts',
    'The log has the cause. Correct that, or choose another judge with models.judge or verify.engine.',
  ],
});

/** Only for these causes does a turn wait, or move on to a fallback. */
const isWaitedOut = ({ cause }: Failure): boolean => cause === 'rate_limit' || cause === 'unavailable';

function hasFallback(config: AdviceConfig, open: readonly Subject[]): boolean {
  const isDown = (model: string): boolean => open.some((each) => each.component === 'fallback' && each.name === model);
  return !config.models.fallbacks.map(nameOf).every(isDown);
}

/** `open` is every outage that goes on now, since one fault can change what another means. */
export function adviceOn(failure: Failure, config: AdviceConfig, open: readonly Outage[]): Advice {
  const advice = (state: string, effect: string, remedy: string, hurts = true): Advice => ({
    headline: `${titleOf(failure)} ${state}.`,
    effect,
    remedy,
    hurts,
  });
  const faults = modelFaults(keyOf(failure.name, config));

  switch (failure.component) {
    case 'model': {
      const [state, remedy] = faults[failure.cause];
      if (!isWaitedOut(failure)) return advice(state, 'Askers get a notice in place of an answer.', remedy);
      return hasFallback(config, open)
        ? advice(state, 'Askers are answered by a fallback model, after a delay.', remedy, false)
        : advice(
            state,
            'Askers wait for it. If it stays away too long, they get a notice in place of an answer.',
            remedy,
          );
    }
    case 'fallback': {
      const [state, remedy] = faults[failure.cause];
      return advice(state, 'It cannot answer askers when the main model fails.', remedy, false);
    }
    case 'judge': {
      const [state, remedy] = faults[failure.cause];
      if (namesJev(failure.name) && config.verify.engine === 'jev-first')
        return advice(state, 'The LLM judge checks every answer meanwhile.', remedy, false);
      const effect = isWaitedOut(failure)
        ? 'Answers cannot be checked, so askers wait for it. If it stays away too long, they wait for a reviewer.'
        : 'Answers cannot be checked, so askers wait for a reviewer.';
      return advice(state, effect, `${remedy} Then have any held answers judged again.`);
    }
    case 'messenger': {
      const tokens = tokensToSet([messenger(failure.name)]);
      const effect = `Askers on ${titleOf(failure)} are not heard, and their replies wait until it is back.`;
      const start = `Start a gateway that has ${tokens}. If it is off for good, remove its chats from agate.yaml.`;
      return failure.cause === 'no_gateway'
        ? advice('is down: no gateway serves it', effect, start)
        : advice('is down', effect, `Check the network and ${tokens}. The command "agate doctor" names the fix.`);
    }
    case 'group':
      return advice(
        'cannot be read',
        `Nobody gains access through it. Those whose access depends on it lose that within ${MEMBERSHIP_LASTS_MINUTES} minutes, and are told so when they write.`,
        'The command "agate doctor" names the missing scope or right, or the wrong id.',
      );
    case 'mcp': {
      const effect = 'Askers are answered without its tools.';
      if (failure.cause === 'signed_out')
        return advice('needs a sign-in', effect, `Run "agate connect ${failure.name}". It needs no restart.`);
      const entry = 'its entry under mcp in agate.yaml';
      return failure.cause === 'not_started'
        ? advice('was not started', effect, `Correct ${entry} as "agate doctor" says, and run "agate reload".`)
        : advice('is down', effect, `Check that it runs, and ${entry}. Agate reconnects by itself.`);
    }
    case 'disk':
      return advice(
        'is nearly full',
        'Once it is full, files cannot be saved, and a private Postgres takes no more messages.',
        'Free some space or enlarge the disk. Set retention in agate.yaml to erase old sessions.',
        false,
      );
  }
}

export function adviceOnHoldup({ component, cause }: Holdup): Advice {
  const advice = (headline: string, effect: string, remedy: string): Advice => ({
    headline,
    effect,
    remedy,
    hurts: true,
  });
  if (component === 'queue') {
    return cause === 'unworked'
      ? advice(
          'Nobody is working the queue.',
          "Askers' messages are kept, and get no answer yet.",
          'Start a worker. If one is running, check its log, and Redis if REDIS_URL is set.',
        )
      : advice(
          'The queue is backed up.',
          'Askers wait over a minute before work on their message begins.',
          'Add workers, or raise lanes.global and lanes.perWorker.',
        );
  }
  return cause === 'slow'
    ? advice(
        'Deliveries are late.',
        'Replies are ready, and have not reached their askers.',
        "A messenger is limiting or failing the bot's sends. The gateway's log says which, and why.",
      )
    : advice(
        'Answers could not be delivered.',
        'Their askers may have got none of them, or only a part.',
        "Fix the cause that each turn's record gives, and send the answer again. After a restore, look in the chat first: it may have gone out after the backup.",
      );
}
