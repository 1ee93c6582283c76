import { bindingOf, type Hearing, possibleBindings } from '../config/bindings.js';
import type { Binding } from '../config/config.js';
import type { Asker } from '../core/address.js';
import { echoOf, isAlert, isUnasked, type Trigger } from '../core/trigger.js';

/** When a turn speaks, and who sees it. */
export interface Conduct extends Pick<Binding, 'delivery' | 'onFail' | 'feedback'> {
  mayStaySilent: boolean;
  /** Its asker sees no sign of work and no notice. All that they can get is an answer. */
  isQuiet: boolean;
  /** Signs of work and the progress note are for a person who waits. */
  showsProgress: boolean;
}

/** While the asker's binding is undecided, nothing may be said to them if it could be one in shadow. */
const bindingToFollow = (config: Hearing, asker: Asker): Binding | undefined =>
  bindingOf(config, asker) ?? possibleBindings(config, asker).find((binding) => binding?.delivery === 'shadow');

/**
 * Today's config decides. A schedule follows its maker's binding too, and a webhook that of its chat, or each would be
 * a way round `approve` and `shadow`. An experiment names its own agent, and follows none. An echo is always in shadow.
 */
export function conductOf(config: Hearing, { asker, trigger }: { asker: Asker; trigger: Trigger }): Conduct {
  const isChat = trigger.kind === 'chat';
  const binding = isChat && trigger.agent !== undefined ? undefined : bindingToFollow(config, asker);
  const { respond = 'mention', onFail = 'hold', feedback = false } = binding ?? {};
  const delivery = echoOf(trigger) ? 'shadow' : (binding?.delivery ?? 'auto');
  const alert = isAlert({ asker, trigger });
  // An alert that could not be looked into must not pass unnoticed, so its notices are sent.
  const isOptional = isUnasked(trigger) && respond !== 'all' && !alert;
  const isQuiet = isOptional || delivery === 'shadow';
  return {
    delivery,
    onFail,
    feedback: feedback && (isChat || alert),
    mayStaySilent: (isOptional && isChat) || alert || trigger.kind === 'schedule',
    isQuiet,
    showsProgress: !isQuiet && !alert,
  };
}
