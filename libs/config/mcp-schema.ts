import { z } from 'zod';
import { DATA_CLASSES, EFFECTS } from '../core/authority.js';
import type { McpAuth, McpServerConfig } from './config.js';
import {
  headers,
  httpUrl,
  list,
  named,
  oneOf,
  refuse,
  section,
  text,
  variableName,
  verbatim,
  whole,
} from './fields.js';
import { patternText } from './tool-patterns.js';
import type { Variables } from './variables.js';

export const serverName = z
  .string()
  .regex(/^[A-Za-z\d-]+(_[A-Za-z\d-]+)*$/, 'Rename the server with letters, digits, - and single _ between them.');

const policy = {
  effect: oneOf(EFFECTS).optional().describe('What the tools do. A tool with no effect is never called.'),
  data: oneOf(DATA_CLASSES).optional().describe('Whether their results are `public`, as by default, or `personal`.'),
};

const server = section({
  command: text('the program to run').optional().describe('The program to start, in the folder of `agate.yaml`.'),
  args: list(verbatim('an argument')).describe("The program's arguments."),
  env: named(
    z.string().regex(/^[^=\s]+$/, 'Not a variable name. Write NAME: value.'),
    verbatim('its value, or "" for none'),
  ).describe("The program's variables."),
  url: httpUrl.optional().describe('The address of a server that is already running.'),
  headers: headers.describe('Headers for that address.'),
  auth: oneOf(['oauth', 'oauth-per-user'])
    .optional()
    .describe('Whether everyone shares one sign-in (`oauth`) or each person has their own (`oauth-per-user`).'),
  clientId: text('the id of the client that you registered')
    .optional()
    .describe('A client that you registered. By default Agate registers itself.'),
  clientSecretEnv: variableName('TRACKER_SECRET').optional().describe("The variable that holds that client's secret."),
  scopes: list(text('a scope')).describe('The scopes to ask for. By default those that the server names.'),
  ...policy,
  tools: named(
    patternText,
    section({
      effect: policy.effect.describe("Overrides the server's `effect` for the tools that match. The first match wins."),
      data: policy.data.describe("Overrides the server's `data` for the tools that match."),
    }),
  ),
  timeoutSeconds: whole(1, 3600).default(60).describe('The time for one call.'),
  concurrency: whole(1, 1000).default(1).describe('How many of its effects run at once, across all workers.'),
});

function authOf(entry: z.output<typeof server>, variables: Variables, context: z.RefinementCtx): McpAuth | undefined {
  const { auth, clientId, clientSecretEnv } = entry;
  const scopes = entry.scopes.flatMap((each) => each.split(/[\s,]+/)).filter(Boolean);
  if (auth === undefined) {
    const stray = (clientId && 'clientId') || (clientSecretEnv && 'clientSecretEnv') || (scopes.length > 0 && 'scopes');
    return stray ? refuse(context, 'This goes with auth. Add "auth: oauth", or remove it.', [stray]) : undefined;
  }
  const perUser = auth === 'oauth-per-user';
  if (entry.url === undefined) refuse(context, 'Signing in goes with url. Give a program its key in env.', ['auth']);
  if (clientSecretEnv && !clientId) refuse(context, 'A secret goes with clientId. Add that.', ['clientSecretEnv']);
  if (Object.keys(entry.headers).some((name) => name.toLowerCase() === 'authorization'))
    refuse(context, 'With auth, Agate sets the Authorization header itself. Remove one of the two.', ['headers']);
  if (perUser && [entry, ...Object.values(entry.tools)].some(({ data }) => data === 'public'))
    refuse(context, 'What a person\'s own sign-in fetches is personal. Remove "data: public".', ['auth']);
  return { perUser, clientId, clientSecret: clientSecretEnv && variables.secret(clientSecretEnv), scopes };
}

export const mcpServerSchema = (cwd: string, variables: Variables): z.ZodType<McpServerConfig> =>
  server.transform((entry, context) => {
    const {
      command,
      args,
      env,
      url,
      headers,
      timeoutSeconds,
      auth: _,
      clientId,
      clientSecretEnv,
      scopes,
      ...policies
    } = entry;
    const auth = authOf(entry, variables, context);
    const lacksSecret = clientSecretEnv !== undefined && !auth?.clientSecret;
    const message = `The variable ${clientSecretEnv} is not set. Set it in .env or the environment.`;
    const over = (transport: McpServerConfig['transport']): McpServerConfig => ({
      transport,
      ...policies,
      timeoutMs: timeoutSeconds * 1000,
      ...(auth && { auth }),
      unset: lacksSecret ? [{ file: 'environment', key: 'clientSecretEnv', message }] : [],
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
