import type { Variables } from '../../../libs/config/variables.js';
import type { Platform } from '../../../libs/core/address.js';
import type { Dialogue } from './dialogue.js';

/** Answers that are given ahead. None is a secret, since other users can read a command line. */
export interface InitFlags {
  provider?: string;
  model?: string;
  messenger?: Platform;
  user?: string[];
  chat?: string[];
  everyone?: boolean;
  reviewChat?: string;
  reviewer?: string[];
  knowledge?: string;
  offline?: boolean;
  force?: boolean;
}

/** What each step of `agate init` works with. */
export interface Wizard {
  cwd: string;
  env: NodeJS.ProcessEnv;
  flags: InitFlags;
  dialogue: Dialogue;
  /** The environment, laid over the `.env` that is there already. */
  variables: Variables;
}
