import type { Address, Platform } from '../core/address.js';
import type { DataClass, Effect } from '../core/authority.js';
import type { JsonObject } from '../core/json.js';
import type { LogLevel } from '../core/log.js';
import type { Network } from '../core/network/route.js';
import type { Problem } from './problems.js';

/** `agate.yaml`, `.env` and the environment as one checked value: defaults filled in, paths absolute, ids as text. */
export interface Config {
  /** The file that was read, or that would have been. */
  file: string;
  /**
   * Only the models that the file names. Each one's provider is in `providers`. `retryForMs` is how long a turn waits
   * for a provider that is in trouble.
   */
  models: { main?: ModelRef; judge?: ModelRef; transcribe?: ModelRef; fallbacks: ModelRef[]; retryForMs: number };
  /** The built-in providers and the operator's own, by name. */
  providers: Record<string, ProviderConfig>;
  /** Jev's own API. It is not among `providers`, since it serves no chat model. */
  typesafe: { baseUrl: string; apiKey?: string };
  /** Overrides of the catalog, by `provider/model`. */
  modelInfo: Record<string, ModelOverrides>;
  bindings: readonly Binding[];
  review: ReviewConfig;
  /** No file sets this. `refreshMemberships` does, from the database, while the bindings or the desks name a group. */
  memberships?: Memberships;
  verify: VerifyConfig;
  /** Always holds `default`. */
  agents: Record<string, AgentConfig>;
  knowledge: Record<string, KnowledgeSource>;
  mcp: Record<string, McpServerConfig>;
  web: WebConfig;
  /** Without it there is no `computer` tool, and without `inChats` there is none for a messenger's turn. */
  computer?: { display: string; inChats: boolean };
  hooks: string[];
  lanes: { global: number; perWorker: number };
  limits: MessageLimits & FileLimits & ScheduleLimits;
  /** The IANA zone in which times are told, and that of a schedule that names none. */
  timezone: string;
  /** How long a silent session is kept, in milliseconds. Without it, for ever. */
  retention?: number;
  schedules: Record<string, ScheduleConfig>;
  webhooks: Record<string, WebhookConfig>;
  budgets: Budget[];
  /** `url` is the origin at which people reach it, where that is not where it listens. */
  console: { host: string; port: number; url?: string; oidc?: OidcConfig };
  messengers: MessengerConfig;
  network: Network;
  state: StateConfig;
  logLevel: LogLevel;
  /** The root of an OpenTelemetry collector. */
  tracesUrl?: string;
  /** Every token, key and password above, for redaction. */
  secrets: string[];
  /** Each `${NAME}` whose variable is not set. A gateway needs none of them, and a process that runs turns needs all. */
  unset: Problem[];
}

/** The company's OpenID provider, through which people sign in to the console. */
export interface OidcConfig {
  issuer: string;
  clientId: string;
  secretEnv: string;
  secret?: string;
  /** Email addresses, in lower case. */
  operators: string[];
}

export interface ModelRef {
  provider: string;
  /** Sent as written. */
  id: string;
}

export interface ProviderConfig {
  api: 'anthropic' | 'openai-responses' | 'openai-chat';
  baseUrl: string;
  /** Missing for a server that needs no key. */
  apiKeyEnv?: string;
  apiKey?: string;
  /** Whose Chat Completions this is, if the operator has said so. */
  dialect?: DialectName;
  /** These three are added to each request. A `null` in the body takes that field out. */
  headers?: Record<string, string>;
  query?: Record<string, string>;
  body?: JsonObject;
  cloud?: Cloud;
}

/** The servers whose way with Chat Completions Agate knows. */
export const DIALECTS = [
  'openai',
  'zai',
  'openrouter',
  'gemini',
  'mistral',
  'deepseek',
  'groq',
  'ollama',
  'vllm',
  'llama.cpp',
] as const;
export type DialectName = (typeof DIALECTS)[number];

/** A provider that is reached through its cloud's SDK. Without a key, it takes that cloud's usual credentials. */
export type Cloud = CloudPlace & {
  /** What `.env` says to that SDK, such as `AWS_PROFILE`. */
  variables?: Record<string, string>;
};

export type CloudPlace =
  | { kind: 'bedrock'; region: string }
  | { kind: 'vertex'; region: string; project: string }
  | { kind: 'foundry' }
  | { kind: 'azure' };

/** How long a model may reason. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** US dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ModelOverrides {
  contextTokens?: number;
  maxOutputTokens?: number;
  images?: boolean;
  replySchema?: boolean;
  price?: Price;
}

export interface Binding {
  platform: Platform;
  /** A chat id, or `dm` for direct messages. */
  chat: string;
  /** User ids, `group:ID` and `members`. */
  users: '*' | string[];
  /** Those whom it does not cover, although `users` has them. */
  except?: string[];
  /** The other bots whose posts start turns. */
  bots: string[];
  agent: string;
  /** Takes the place of the installation's desk. */
  review?: Desk;
  /** Which messages start a turn. With `auto`, every message does, and the agent may stay silent unless it was asked. */
  respond: 'mention' | 'auto' | 'all';
  /** Where an answer goes once it has passed: to its asker, to a reviewer who releases it, or only to the desk. */
  delivery: 'auto' | 'approve' | 'shadow';
  /** What becomes of an answer that has not passed. */
  onFail: 'hold' | 'decline';
  /** Whether people can vote on an answer. */
  feedback: boolean;
}

/** What the messengers have said about who is in which group, as of one read. */
export interface Memberships {
  /** By `groupKey`, and then by user id. Whoever is missing may or may not be a member. */
  groups: ReadonlyMap<string, ReadonlyMap<string, boolean>>;
}

/** Where cards are posted, and who may press their buttons. */
export interface Desk {
  chat: Address;
  reviewers: string[];
  /** Set on a binding's desk that does not inherit `review.selfApprove`. */
  selfApprove?: boolean;
}

export interface ReviewConfig {
  desk?: Desk;
  selfApprove: boolean;
  expireAfterMs: number;
  /** The share of delivered answers that also go to the desk, to be labelled. */
  sample: number;
}

export type JevProvider = 'typesafe' | 'openrouter';

export interface VerifyConfig {
  /** With `jev-first`, Jev passes what it plainly supports, and the LLM judge decides the rest. */
  engine: 'llm' | 'jev' | 'jev-first';
  /** How far Jev's probabilities may be from adding up. */
  tolerance: number;
  /** Where Jev is called. */
  provider: 'auto' | JevProvider;
  maxRepairs: number;
  timeoutMs: number;
}

export interface ToolPolicy {
  allow: string[];
  ask: string[];
  deny: string[];
}

export interface TurnLimits {
  rounds: number;
  seconds: number;
  usd: number;
  /** Bounds the calls to models that have no price. */
  tokens: number;
}

/** A cap on what each user, each agent or the whole installation spends in a calendar day or month of UTC. */
export interface Budget {
  per: 'user' | 'agent' | 'installation';
  period: 'day' | 'month';
  usd?: number;
  /** Bounds the calls to models that have no price. */
  tokens: number;
}

export interface MessageLimits {
  /** Per message. */
  messageCharacters: number;
  /** Per user. */
  messagesPerMinute: number;
  /** Per chat: the turns that nobody asked for. */
  unaskedPerMinute: number;
  /** Per bot or webhook, and chat: the threads in which its alerts start turns. The rest share one. */
  alertThreadsPerMinute: number;
  /** Waiting messages per session. */
  backlog: number;
}

export interface FileLimits {
  /** The largest file that is taken from a chat or the web, read or written, in MiB. */
  fileMegabytes: number;
}

/** For schedules that are asked for in a chat. */
export interface ScheduleLimits {
  schedulesPerUser: number;
  scheduleIntervalMs: number;
}

/** `at` is a time of day, or an ISO date and time. */
export type Timing = { at: string } | { everyMs: number } | { cron: string };

export interface ScheduleConfig {
  chat: Address;
  prompt: string;
  timing: Timing;
  zone?: string;
  agent: string;
}

export interface WebhookConfig {
  chat: Address;
  /** Its chat is known to be a DM, and so comes under a binding for `dm`. */
  dm: boolean;
  agent: string;
  /** What the operator wants done with each alert. */
  prompt?: string;
  secretEnv: string;
  /** Missing where that variable is not set. This process then refuses every delivery. */
  secret?: string;
  /** A JSON pointer. Deliveries with the same value there share a thread. */
  thread?: string;
}

export interface AgentConfig {
  /** The text of the instructions file, with LF line ends and no BOM. Empty without one. */
  instructions: string;
  /** These take the place of `models.main` and `models.judge`. */
  model?: ModelRef;
  judge?: ModelRef;
  /** For the models that write its answers. Without it, each takes its own default. */
  effort?: Effort;
  /** Without one, each session gets a private folder. */
  workspace?: string;
  tools: ToolPolicy;
  limits: TurnLimits;
  /** `folders` hold programs that a command may read and run. */
  shell: { network: boolean; folders: string[] };
  /** The chats to which `send_message` may post. */
  sendTo: Address[];
  reflection: boolean;
  /** Folders that hold skills, or that are one. */
  skills: string[];
  /** The names of the sources that it may search. */
  knowledge: string[];
}

/** Documents that agents can search. A running Agate looks for changes every `refreshMs`. */
export type KnowledgeSource = { refreshMs: number } & (
  | {
      kind: 'folder';
      path: string;
      /** Makes a link to a file, with `{path}` in the place of its path in the folder. */
      url?: string;
    }
  | { kind: 'sitemap'; sitemap: string }
);

export interface McpToolPolicy {
  effect?: Effect;
  data?: DataClass;
}

/** How Agate signs in to a server with OAuth. Without a `clientId`, it registers itself. */
export interface McpAuth {
  /** Whether each person signs in for their own calls. */
  perUser: boolean;
  clientId?: string;
  clientSecret?: string;
  /** Empty for those that the server asks for. */
  scopes: string[];
}

export interface McpServerConfig extends McpToolPolicy {
  /** Only for a server with a `url`. */
  auth?: McpAuth;
  transport:
    | { kind: 'stdio'; command: string; args: string[]; env: Record<string, string>; cwd: string }
    | { kind: 'http'; url: string; headers: Record<string, string> };
  /** By pattern, in the file's order. The first match is laid over the server's own policy. */
  tools: Record<string, McpToolPolicy>;
  timeoutMs: number;
  /** How many of its effects may run at once, across all workers. */
  concurrency: number;
  /** Each `${NAME}` in its `env` or `headers` whose variable is not set. Only this server is then off. */
  unset: Problem[];
}

export interface WebConfig {
  /** `host` or `host:port` entries that `web_fetch` may reach although they are not public. */
  internalHosts: string[];
  /** `apiKey` is missing where BRAVE_API_KEY is not set, as on a gateway. */
  search?: { engine: 'brave'; url: string; apiKey?: string } | { engine: 'searxng'; url: string };
}

/** A messenger's API root, and its tokens under the names that its definition gives them. */
export type MessengerSettings<Token extends string = string> = Record<Token, string> & { apiUrl: string };

/** The messengers that are on. */
export type MessengerConfig = Partial<Record<Platform, MessengerSettings>>;

export interface StateConfig {
  dataDir: string;
  databaseUrl?: string;
  redisUrl?: string;
  postgresBin?: string;
  /** Encrypts the tokens of MCP servers. */
  tokenKey?: string;
}
