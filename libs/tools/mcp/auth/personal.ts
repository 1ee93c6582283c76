import type { McpServerConfig } from '../../../config/config.js';
import { messageOf } from '../../../core/errors.js';
import { principalKey, principalOf } from '../../../core/principal.js';
import { withDeadline } from '../../../core/time.js';
import { ToolFailure } from '../../tool.js';
import { type Connection, createConnection } from '../connection.js';
import { Undelivered } from '../failures.js';
import type { Call } from '../offer.js';
import { adviceOnPerson } from './advice.js';
import { bearerFetch, unsent } from './bearer.js';
import { AccessFailure, type GrantStore, type Need } from './grant.js';
import type { ProtectedServer } from './sign-in.js';

const IDLE_MS = 5 * 60_000;
/** Past this many, a session is closed as soon as its calls have ended. */
const MAX_KEPT_SESSIONS = 100;

interface Session {
  connection: Connection;
  started: Promise<void>;
  calls: number;
  idle?: NodeJS.Timeout;
}

export interface PersonalSessions {
  call: Call;
  close(): Promise<void>;
}

/** Makes each call in an MCP session of the person whom its turn acts for, with that person's token. */
export function personalSessions(
  name: string,
  config: McpServerConfig,
  server: ProtectedServer,
  grantsOf: (owner: string) => GrantStore,
): PersonalSessions {
  /** By grant, so that not even one person's two accounts share a session. */
  const sessions = new Map<string, Session>();
  const advice = (need: Need): string => adviceOnPerson(name, need);

  function open(grantId: string, grants: GrantStore): Session {
    function forget(): void {
      if (sessions.get(grantId)?.connection === connection) sessions.delete(grantId);
    }
    const own: GrantStore = {
      ...grants,
      read: () => grants.read().then((grant) => (grant?.id === grantId ? grant : undefined)),
    };
    const events = { onListChanged() {}, onLost: forget, onClosed: forget };
    const connection = createConnection(config, events, bearerFetch(server, own, advice));
    const session = { connection, started: connection.start(), calls: 0 };
    session.started.catch(forget);
    sessions.set(grantId, session);
    return session;
  }

  function release(session: Session): void {
    if (--session.calls > 0) return;
    const keptMs = sessions.size > MAX_KEPT_SESSIONS ? 0 : IDLE_MS;
    session.idle = setTimeout(session.connection.close, keptMs).unref();
  }

  const call: Call = async (tool, args, signal, context) => {
    const { asker, principal = principalOf(asker) } = context.scope;
    const grants = grantsOf(principalKey(principal));
    const grant = await grants.read().catch(unsent);
    if (!grant) throw new AccessFailure(advice('first'), 'first');
    for (let attempt = 1; attempt <= 2; attempt++) {
      const session = sessions.get(grant.id) ?? open(grant.id, grants);
      clearTimeout(session.idle);
      session.calls++;
      try {
        await withDeadline({ timeoutMs: config.timeoutMs, signal }, () => session.started).catch((error: unknown) => {
          throw new ToolFailure(`No session with ${name} could be opened, so nothing was run. ${messageOf(error)}`);
        });
        return await session.connection.call(tool, args, signal, context.elicitor);
      } catch (error) {
        if (!(error instanceof Undelivered)) throw error;
        if (sessions.get(grant.id) === session) sessions.delete(grant.id);
      } finally {
        release(session);
      }
    }
    throw new ToolFailure(`The ${name} server cannot be reached, so nothing was run. Try later, or tell the person.`);
  };

  return {
    call,
    close: async () => void (await Promise.all([...sessions.values()].map(({ connection }) => connection.close()))),
  };
}
