export const MODEL_CAUSES = ['key', 'credit', 'request', 'rate_limit', 'unavailable', 'slow'] as const;
export type ModelCause = (typeof MODEL_CAUSES)[number];

/** Something that Agate depends on, with a way in which it can fail. `model` is the main model. */
export type Fault =
  | { component: 'model' | 'fallback'; cause: ModelCause }
  | { component: 'judge'; cause: ModelCause | 'no_verdict' }
  | { component: 'messenger'; cause: 'disconnected' | 'no_gateway' }
  | { component: 'group'; cause: 'unreadable' }
  | { component: 'mcp'; cause: 'disconnected' | 'not_started' | 'signed_out' }
  | { component: 'disk'; cause: 'nearly_full' };

/** `name` is that of a model, a messenger or an MCP server, the key of a group, or the path of a data folder. */
export interface Subject {
  component: Fault['component'];
  name: string;
}

/** `detail` is for the operator's eyes alone, and has been redacted. */
export type Failure = Fault & { name: string; detail?: string };

/** One unbroken stretch of time in which a subject failed. */
export type Outage = Failure & {
  id: string;
  since: Date;
  /** When a process last saw it fail. */
  seenAt: Date;
  endedAt?: Date;
  /** The last that the desk has been told of it. */
  told: 'nothing' | 'down' | 'back';
};

export const subjectKey = ({ component, name }: Subject): string => `${component} ${name}`;

export const MODEL_COMPONENTS: Subject['component'][] = ['model', 'fallback', 'judge'];

export const isModel = ({ component }: Subject): boolean => MODEL_COMPONENTS.includes(component);
