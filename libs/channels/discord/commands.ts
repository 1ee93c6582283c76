import { ApplicationCommandOptionType, InteractionContextType, Routes } from 'discord.js';
import { messageOf } from '../../core/errors.js';
import type { Log } from '../../core/log.js';
import { backoffMs, pause } from '../../core/time.js';
import { COMMANDS, type CommandName, SendError } from '../channel.js';
import type { Backoff } from '../connection.js';
import type { Api } from './api.js';

const QUESTION = {
  type: ApplicationCommandOptionType.String,
  name: 'question',
  description: 'What you want to know',
  required: true,
};

const MEMORY_ACTION = {
  type: ApplicationCommandOptionType.String,
  name: 'action',
  description: '"search WORDS", "delete ID" or the number of a page',
  required: false,
};

const SERVICE = {
  type: ApplicationCommandOptionType.String,
  name: 'service',
  description: 'Its name, or "all"',
  required: false,
};

const OPTIONS: Record<string, object[]> = {
  ask: [QUESTION],
  human: [{ ...QUESTION, required: false }],
  memory: [MEMORY_ACTION],
  disconnect: [SERVICE],
};

const DEFINITIONS = Object.entries(COMMANDS).map(([name, description]) => ({
  name,
  description,
  contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  options: OPTIONS[name] ?? [],
}));

export const isCommand = (name: string): name is CommandName => Object.hasOwn(COMMANDS, name);

/** Replaces the application's global commands. It keeps trying through passing faults, and never rejects. */
export async function registerCommands(
  api: Api,
  applicationId: string,
  { log, backoff, signal }: { log: Log; backoff: Backoff; signal: AbortSignal },
): Promise<void> {
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      await api.put(Routes.applicationCommands(applicationId), { body: DEFINITIONS, signal });
      return;
    } catch (error) {
      if (signal.aborted) return;
      log.warn(`Slash commands are not registered, but !stop and the like still work. ${messageOf(error)}`);
      const failure = error instanceof SendError ? error.failure : undefined;
      if (failure?.kind === 'permanent') return;
      const askedMs = failure?.kind === 'retry' ? failure.afterMs : undefined;
      await pause(askedMs ?? backoffMs(failures, backoff.baseMs, backoff.capMs), signal);
    }
  }
}
