import { z } from 'zod';
import { DATA_CLASSES, EFFECTS } from '../core/authority.js';
import type { McpServerConfig } from './config.js';
import { httpUrl, list, named, oneOf, refuse, section, text, verbatim, whole } from './fields.js';
import { patternText } from './tool-patterns.js';
import type { Variables } from './variables.js';

const REFERENCE = /\$\{([A-Za-z_]\w*)\}/g;
const SECRET_NAME = /authorization|cookie|token|key|secret|password/i;

export const serverName = z
  .string()
  .regex(/^[A-Za-z\d-]+(_[A-Za-z\d-]+)*$/, 'Rename the server with letters, digits, - and single _ between them.');

const template = verbatim('its value, or "" for none').refine(
  (value) => !value.replace(REFERENCE, '').includes('${'),
  `Only \${NAME} can be filled in, with no default or prefix. Correct it.`,
);

const policy = { effect: oneOf(EFFECTS).optional(), data: oneOf(DATA_CLASSES).optional() };

const server = section({
  command: text('the program to run').optional(),
  args: list(verbatim('an argument')),
  env: named(z.string().regex(/^[^=\s]+$/, 'Not a variable name. Write NAME: value.'), template),
  url: httpUrl.optional(),
  headers: named(z.string().regex(/^[\w.-]+$/, 'Not a header name. Write Name: value.'), template),
  ...policy,
  tools: named(patternText, section(policy)),
  timeoutSeconds: whole(1, 3600).default(60),
  concurrency: whole(1, 1000).default(1),
});

function fillIn(templates: Record<string, string>, variables: Variables, missing: Set<string>): Record<string, string> {
  const lookUp = (_: string, name: string): string => {
    const value = variables.secret(name);
    if (value === undefined) missing.add(name);
    return value ?? '';
  };
  return Object.fromEntries(
    Object.entries(templates).map(([name, value]) => {
      // A key that was typed into the file is no less a secret.
      if (SECRET_NAME.test(name) && !value.includes('${'))
        variables.secrets.add(value.replace(/^(Bearer|Basic) /i, ''));
      return [name, value.replace(REFERENCE, lookUp)];
    }),
  );
}

export const mcpServerSchema = (cwd: string, variables: Variables): z.ZodType<McpServerConfig> =>
  server.transform(({ command, args, env, url, headers, timeoutSeconds, ...policies }, context) => {
    const missing = new Set<string>();
    const over = (transport: McpServerConfig['transport']): McpServerConfig => ({
      transport,
      ...policies,
      timeoutMs: timeoutSeconds * 1000,
      missing: [...missing],
    });
    if (command !== undefined && url === undefined) {
      if (Object.keys(headers).length > 0) return refuse(context, 'Headers go with url. Use env.', ['headers']);
      return over({ kind: 'stdio', command, args, env: fillIn(env, variables, missing), cwd });
    }
    if (url !== undefined && command === undefined) {
      if (args.length > 0) return refuse(context, 'Arguments go with command. Remove them.', ['args']);
      if (Object.keys(env).length > 0) return refuse(context, 'Variables go with command. Use headers.', ['env']);
      return over({ kind: 'http', url, headers: fillIn(headers, variables, missing) });
    }
    return refuse(context, 'A server is either started or called. Give it exactly one of command and url.');
  });
