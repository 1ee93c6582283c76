import type { ModelRef, ProviderConfig } from '../../../libs/config/config.js';
import type { Variables } from '../../../libs/config/variables.js';
import type { Platform } from '../../../libs/core/address.js';
import type { Dialogue } from './dialogue.js';

/** Answers that are given ahead. None is a secret, since other users can read a command line. */
export interface InitFlags {
  provider?: string;
  model?: string;
  baseUrl?: string;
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

/** The name of the provider that the wizard writes for any server that speaks Chat Completions. */
export const OWN = 'own';

export interface ChosenModel {
  model: ModelRef;
  /** For a provider that is not built in. */
  server?: ProviderConfig;
  /** What goes into `.env`. */
  values: Record<string, string>;
}
