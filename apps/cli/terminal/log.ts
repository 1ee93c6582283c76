import type { DestinationStream } from 'pino';
import { inert } from '../output.js';

interface LogLine {
  level: string;
  file?: string;
  msg?: string;
  err?: { message: string };
}

/** Shows log lines as sentences, since at a terminal a person reads them. */
export const logAsText = (print: (text: string) => void): DestinationStream => ({
  write(line) {
    const { level, file, msg, err }: LogLine = JSON.parse(line);
    print(inert(`${level}: ${file ? `${file}: ` : ''}${msg ?? ''}${err ? ` (${err.message})` : ''}`));
  },
});
