import { z } from 'zod';
import { DATA_CLASSES, EFFECTS } from '../core/authority.js';
import type { McpServerConfig } from './config.js';
import { headers, httpUrl, list, named, oneOf, refuse, section, text, verbatim, whole } from './fields.js';
import { patternText } from './tool-patterns.js';

export const serverName = z
  .string()
  .regex(/^[A-Za-z\d-]+(_[A-Za-z\d-]+)*$/, 'Rename the server with letters, digits, - and single _ between them.');

const policy = { effect: oneOf(EFFECTS).optional(), data: oneOf(DATA_CLASSES).optional() };

const server = section({
  command: text('the program to run').optional(),
  args: list(verbatim('an argument')),
  env: named(
    z.string().regex(/^[^=\s]+$/, 'Not a variable name. Write NAME: value.'),
    verbatim('its value, or "" for none'),
  ),
  url: httpUrl.optional(),
  headers,
  ...policy,
  tools: named(patternText, section(policy)),
  timeoutSeconds: whole(1, 3600).default(60),
  concurrency: whole(1, 1000).default(1),
});

export const mcpServerSchema = (cwd: string): z.ZodType<McpServerConfig> =>
  server.transform(({ command, args, env, url, headers, timeoutSeconds, ...policies }, context) => {
    const over = (transport: McpServerConfig['transport']): McpServerConfig => ({
      transport,
      ...policies,
      timeoutMs: timeoutSeconds * 1000,
      unset: [],
    });
    if (command !== undefined && url === undefined) {
      if (Object.keys(headers).length > 0) return refuse(context, 'Headers go with url. Use env.', ['headers']);
      return over({ kind: 'stdio', command, args, env, cwd });
    }
    if (url !== undefined && command === undefined) {
      if (args.length > 0) return refuse(context, 'Arguments go with command. Remove them.', ['args']);
      if (Object.keys(env).length > 0) return refuse(context, 'Variables go with command. Use headers.', ['env']);
      return over({ kind: 'http', url, headers });
    }
    return refuse(context, 'A server is either started or called. Give it exactly one of command and url.');
  });
