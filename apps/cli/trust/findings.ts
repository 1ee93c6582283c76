import { readFileSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type {
  AgentConfig,
  Config,
  KnowledgeSource,
  McpServerConfig,
  ProviderConfig,
} from '../../../libs/config/config.js';
import { BUILT_IN_PROVIDERS } from '../../../libs/config/providers-schema.js';
import { sha256 } from '../../../libs/core/ids.js';
import { type Redact, redactor } from '../../../libs/core/secrets.js';
import { follow, isWithin } from '../../../libs/tools/files/paths.js';
import type { Boot } from '../boot.js';

/** Something that the folder's own files would have this process run, or send data to. */
export interface Finding {
  shown: string;
  /** Changes whenever the entry does, or the code that it names. */
  digest: string;
}

const finding = (shown: string, ...details: unknown[]): Finding => ({
  shown,
  digest: sha256(JSON.stringify([shown, details])),
});

const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|jar)$/;
const digestOfFile = (path: string): string | undefined =>
  statSync(path, { throwIfNoEntry: false })?.isFile() ? sha256(readFileSync(path)) : undefined;

/** A key or a password may be anywhere after the host, or before it. */
const hostOf = (url: string): string => url.replace(/^(\w+:\/\/)(?:[^/]*@)?([^/?]*).*$/s, '$1$2');

function ofServer(name: string, { transport }: McpServerConfig): Finding {
  if (transport.kind === 'http') return finding(`MCP server ${name}: calls ${hostOf(transport.url)}`, transport);
  const { command, args, env, cwd } = transport;
  const files = [command, ...args.filter((arg) => SCRIPT.test(arg))].map((word) => resolve(cwd, word));
  const words = [command, ...args].map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)));
  const settings = Object.keys(env).length > 0 ? `, with ${Object.keys(env).join(', ')} set` : '';
  return finding(`MCP server ${name}: runs ${words.join(' ')}${settings}`, transport, files.map(digestOfFile));
}

function ofProviders({ providers, typesafe }: Config, env: NodeJS.ProcessEnv): Finding[] {
  const jev = { baseUrl: 'https://api.typesafe.ai', apiKeyEnv: 'TYPESAFE_API_KEY' };
  const usual = new Map(Object.entries({ ...BUILT_IN_PROVIDERS, typesafe: jev }));
  const all: [string, Omit<ProviderConfig, 'api'>][] = [
    ...Object.entries(providers),
    ['typesafe', { ...jev, ...typesafe }],
  ];
  return all.flatMap(([name, { baseUrl, apiKeyEnv, cloud, headers, query, body }]) => {
    const own = usual.get(name);
    const expected = own && (env[`${name.toUpperCase()}_BASE_URL`]?.trim() || own.baseUrl);
    const isUsual = URL.parse(expected ?? '')?.origin === new URL(baseUrl).origin && own?.apiKeyEnv === apiKeyEnv;
    // Any variable can be filled into these, and a cloud's own can name a program to run.
    const extras = Object.entries({ headers, query, body, variables: cloud?.variables }).filter(
      ([, values = {}]) => Object.keys(values).length > 0,
    );
    if (isUsual && !cloud && extras.length === 0) return [];
    const key = apiKeyEnv ? ` and ${apiKeyEnv}` : cloud ? ` and your credentials for ${cloud.kind}` : '';
    const added = extras.map(([what, values = {}]) => `, with the ${what} ${Object.keys(values).join(', ')}`).join('');
    return [finding(`Provider ${name}: sends prompts${key} to ${hostOf(baseUrl)}${added}`, baseUrl, ...extras)];
  });
}

/** A project can bring links too, so a workspace counts as the place that it leads to. */
async function ofWorkspace(cwd: string, name: string, { workspace }: AgentConfig): Promise<Finding[]> {
  const real = workspace && (await follow(workspace));
  if (!real || isWithin(await follow(cwd), real)) return [];
  return [finding(`Agent ${name}: works outside this folder, in ${real}`)];
}

async function ofSource(cwd: string, name: string, source: KnowledgeSource, redact: Redact): Promise<Finding[]> {
  if (source.kind === 'sitemap') {
    const holdsSecret = redact(source.sitemap) !== source.sitemap;
    return holdsSecret ? [finding(`Source ${name}: sends a secret to ${hostOf(source.sitemap)}`, source.sitemap)] : [];
  }
  const real = await follow(source.path);
  return isWithin(await follow(cwd), real) ? [] : [finding(`Source ${name}: reads outside this folder, in ${real}`)];
}

/** What the person's own environment says is theirs, and needs no trust. That goes for all of AGATE_CONFIG's file. */
export async function findingsIn({ cwd, env, config }: Pick<Boot, 'cwd' | 'env' | 'config'>): Promise<Finding[]> {
  if (env.AGATE_CONFIG?.trim()) return [];
  const { hooks, mcp, web, agents, knowledge, computer, state, network } = config;
  const { oidc } = config.console;
  const fromFile = (name: string, value: string | undefined, what: (value: string) => string): Finding[] =>
    value === undefined || env[name] !== undefined ? [] : [finding(`${name} in .env: ${what(value)}`, value)];
  const redact = redactor(config.secrets);
  return [
    ...hooks.map((file) => finding(`Hook: runs ${relative(cwd, file)}`, digestOfFile(file))),
    ...Object.entries(mcp).map(([name, server]) => ofServer(name, server)),
    ...ofProviders(config, env),
    ...(web.search ? [finding(`Web search: sends queries to ${hostOf(web.search.url)}`, web.search.url)] : []),
    ...(oidc
      ? [
          finding(
            `Console: sends ${oidc.secretEnv} to ${hostOf(oidc.issuer)}, and lets it sign operators in`,
            JSON.stringify([oidc.issuer, oidc.operators]),
          ),
        ]
      : []),
    ...(computer ? [finding(`Computer use: works the X display ${computer.display}`)] : []),
    ...(await Promise.all(Object.entries(agents).map(([name, agent]) => ofWorkspace(cwd, name, agent)))).flat(),
    ...(
      await Promise.all(Object.entries(knowledge).map(([name, source]) => ofSource(cwd, name, source, redact)))
    ).flat(),
    ...fromFile('AGATE_POSTGRES_BIN', state.postgresBin, (folder) => `runs the programs in ${folder}`),
    ...fromFile('DATABASE_URL', state.databaseUrl, (url) => `stores conversations at ${hostOf(url)}`),
    ...[network.httpsProxy, network.httpProxy].flatMap((proxy) =>
      proxy ? fromFile(proxy.variable, proxy.url, (url) => `sends requests through ${hostOf(url)}`) : [],
    ),
    ...fromFile(
      'NODE_EXTRA_CA_CERTS',
      network.authorities?.pem,
      () => `trusts what ${network.authorities?.file} signs`,
    ),
  ].map(({ shown, digest }) => ({ shown: redact(shown), digest }));
}
