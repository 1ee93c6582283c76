import { toolManifest } from '../core/tool-manifest.js';

/** Only a person in a chat has these: a terminal is no place to post to later, and a run may not schedule more runs. */
const IN_CHATS = { modes: ['DAEMON'], inherited: false } as const;

export const CREATE_SCHEDULE = toolManifest({ ...IN_CHATS, name: 'create_schedule', effect: 'mutate' });
export const LIST_SCHEDULES = toolManifest({
  ...IN_CHATS,
  name: 'list_schedules',
  perPrincipal: true,
  effect: 'read',
  comesWith: CREATE_SCHEDULE,
});
export const CANCEL_SCHEDULE = toolManifest({ ...IN_CHATS, name: 'cancel_schedule', effect: 'mutate' });
