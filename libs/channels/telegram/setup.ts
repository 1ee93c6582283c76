import { setupCodeIn } from '../setup-code.js';
import { createClient, type TelegramConfig } from './client.js';

export async function usernameOf(config: TelegramConfig, timeoutMs: number): Promise<string> {
  return (await createClient(config, timeoutMs).call((api, signal) => api.getMe(signal))).username;
}

/** Telegram repeats an update until a later poll confirms it, so the last code would reach the bot at its start. */
export async function confirmSetupCodes(config: TelegramConfig, timeoutMs: number): Promise<void> {
  const { call } = createClient(config, timeoutMs);
  const waiting = await call((api, signal) => api.getUpdates({ timeout: 0 }, signal));
  const last = waiting.findLast(({ message }) => setupCodeIn(message?.text ?? ''));
  if (last) await call((api, signal) => api.getUpdates({ offset: last.update_id + 1, limit: 1, timeout: 0 }, signal));
}
