import { type Logger, LogLevel, type WebClient, type WebClientOptions } from '@slack/web-api';
import type { MessengerSettings } from '../../config/config.js';
import type { Address } from '../../core/address.js';
import type { Log } from '../../core/log.js';
import { clip } from '../../core/text.js';
import { type Message, Page } from './wire.js';

export type SlackConfig = MessengerSettings<'appToken' | 'botToken'>;

const PAGE_SIZE = 200;
/** Slack's clock may be ahead of this machine's, but not by this much. */
const BEYOND_ANY_CLOCK_MS = 86_400_000;
const MAX_SDK_LINE = 300;

/** The SDK's debug lines hold whole payloads, and so do the later arguments of the others. Neither is passed on. */
export function sdkLogger(log: Log): Logger {
  const at =
    (level: 'debug' | 'warn') =>
    (line: unknown): void =>
      log[level](`Slack SDK: ${clip(String(line), MAX_SDK_LINE)}`);
  return {
    debug() {},
    info: at('debug'),
    warn: at('warn'),
    error: at('warn'),
    getLevel: () => LogLevel.INFO,
    setLevel() {},
    setName() {},
  };
}

/** Left alone, the SDK repeats a post whose response was lost, and stalls every chat when one is rate-limited. */
export const oneAttempt = (apiUrl: string, timeoutMs: number, log: Log): WebClientOptions => ({
  slackApiUrl: apiUrl,
  timeout: timeoutMs,
  retryConfig: { retries: 0 },
  rejectRateLimitedCalls: true,
  // The timeout does not cover a wait in the SDK's own queue.
  maxRequestConcurrency: Number.POSITIVE_INFINITY,
  logger: sdkLogger(log),
});

export const tsOf = (timeMs: number): string => (timeMs / 1000).toFixed(6);
export const timeOf = (ts: string): Date => new Date(Math.floor(Number(ts.replace('.', '')) / 1000));

/** Runs one call of the Web API, perhaps more than once. */
export type Caller = <T>(call: () => Promise<T>) => Promise<T>;

/** A thread's messages, oldest first, or a chat's top level, newest first. A thread's root may head every page. */
export async function* messagesIn(
  web: WebClient,
  { chat, thread }: Address,
  bounds: { oldest?: string; latest?: string },
  caller: Caller = (call) => call(),
): AsyncGenerator<Message> {
  // Given `oldest` alone, Slack would page a chat from its old end.
  const range = thread ? bounds : { latest: tsOf(Date.now() + BEYOND_ANY_CLOCK_MS), ...bounds };
  let cursor: string | undefined;
  do {
    const query = { channel: chat, ...range, inclusive: true, include_all_metadata: true, limit: PAGE_SIZE, cursor };
    const page = Page.parse(
      await caller<unknown>(() =>
        thread ? web.conversations.replies({ ...query, ts: thread }) : web.conversations.history(query),
      ),
    );
    for (const message of page.messages) if (message) yield message;
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
}
