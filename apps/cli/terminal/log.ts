import type { DestinationStream } from 'pino';
import { describeProblem } from '../../../libs/config/problems.js';
import { inert } from '../output.js';

interface LogLine {
  level: string;
  file?: string;
  line?: number;
  msg?: string;
  err?: { message: string };
}

/** Shows log lines as sentences, since at a terminal a person reads them. */
export const logAsText = (print: (text: string) => void): DestinationStream => ({
  write(json) {
    const { level, file, line, msg = '', err }: LogLine = JSON.parse(json);
    const text = file ? describeProblem({ file, line, message: msg }) : msg;
    print(inert(`${level}: ${text}${err ? ` (${err.message})` : ''}`));
  },
});
