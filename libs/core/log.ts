import { type DestinationStream, type Logger, pino } from 'pino';
import { codeOf, messageOf } from './errors.js';
import type { Redact } from './secrets.js';

export type Log = Logger;

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** SDK errors carry whole requests, so only these fields of an `err` are logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const cause = error.cause === undefined ? undefined : messageOf(error.cause);
  return { type: error.name, message: error.message, code: codeOf(error), cause, stack: error.stack };
}

/** JSON lines on standard error. Log ids, never what a person or a model wrote. */
export function createLog(level: LogLevel, redact: Redact, destination: DestinationStream = process.stderr): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      hooks: { streamWrite: redact },
    },
    destination,
  );
}

export const silentLog: Log = pino({ enabled: false }, { write() {} });
