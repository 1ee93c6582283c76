import { type Command, InvalidArgumentError } from 'commander';
import { addressKey } from '../../../libs/core/address.js';
import { OperatorError } from '../../../libs/core/errors.js';
import { clip } from '../../../libs/core/text.js';
import { chainProblem, turnsOf } from '../../../libs/sessions/records/record.js';
import { listSessions, type SessionSummary, sessionHeads } from '../../../libs/store/browse.js';
import type { Store } from '../../../libs/store/store.js';
import { show, table, when } from '../output.js';
import { turnText } from '../views/turn.js';
import { showList, withStore } from '../with-store.js';

const MAX_LISTED = 10_000;

function count(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_LISTED) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_LISTED}.`);
}

async function sessionOf(store: Store, id: string): Promise<SessionSummary> {
  const [session] = await listSessions(store, 1, id.trim().toLowerCase());
  if (!session)
    throw new OperatorError(`There is no session ${JSON.stringify(id)}. \`agate sessions list\` shows the latest.`);
  return session;
}

function listed(sessions: SessionSummary[]): string {
  if (sessions.length === 0) return 'There are no sessions yet.';
  const rows = sessions.map(({ id, activeAt, state, address, latest }) => [
    id,
    when(activeAt),
    state,
    addressKey(address),
    latest ? clip(`${latest.from.name}: ${latest.text}`, 60) : '',
  ]);
  return table([['ID', 'ACTIVE (UTC)', 'STATE', 'WHERE', 'LATEST'], ...rows]);
}

async function verify(
  store: Store,
  only?: string,
): Promise<{ checked: number; broken: { id: string; problem: string }[] }> {
  const result: Awaited<ReturnType<typeof verify>> = { checked: 0, broken: [] };
  let after = '';
  for (;;) {
    const page = await sessionHeads(store, { only, after, limit: 1000 });
    if (page.length === 0) return result;
    for (const session of page) {
      const problem = await chainProblem(store, session);
      if (problem) result.broken.push({ id: session.id, problem });
      result.checked++;
      after = session.id;
    }
  }
}

export function define(command: Command): Command {
  command.description('look at conversations and their records');
  command
    .command('list')
    .description('list sessions, most recently active first')
    .option('-n, --limit <count>', 'how many', count, 30)
    .option('--json', 'print JSON')
    .action((options) => showList(options, (store) => listSessions(store, options.limit), listed));
  command
    .command('show <id>')
    .description("show each turn's whole record")
    .option('--json', 'print JSON')
    .action((id, options) =>
      withStore(async (store) => {
        const session = await sessionOf(store, id);
        show(options, { ...session, turns: await turnsOf(store, session.id) }, ({ address, state, turns }) =>
          [`Session ${session.id} in ${addressKey(address)}, ${state}`, ...turns.map(turnText)].join('\n\n'),
        );
      }),
    );
  command
    .command('verify [id]')
    .description('check the hashes of one checkpoint chain, or of all')
    .option('--json', 'print JSON')
    .action((id, options) =>
      withStore(async (store) => {
        const result = await verify(store, id && (await sessionOf(store, id)).id);
        show(options, result, ({ checked, broken }) =>
          [
            ...broken.map((each) => `${each.id}: ${each.problem}`),
            `Chains checked: ${checked}. Broken: ${broken.length}.`,
          ].join('\n'),
        );
        if (result.broken.length > 0) process.exitCode = 1;
      }),
    );
  return command;
}
