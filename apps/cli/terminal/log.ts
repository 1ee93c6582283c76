import type { DestinationStream } from 'pino';
import { inert } from '../output.js';

/** Shows log lines as sentences, since at a terminal a person reads them. */
export const logAsText = (print: (text: string) => void): DestinationStream => ({
  write(line) {
    const { level, msg, err }: { level: string; msg?: string; err?: { message: string } } = JSON.parse(line);
    print(inert(`${level}: ${msg ?? ''}${err ? ` (${err.message})` : ''}`));
  },
});
