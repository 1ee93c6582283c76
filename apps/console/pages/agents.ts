import type { Handler } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import type { AgentConfig, Config } from '../../../libs/config/config.js';
import type { Mode } from '../../../libs/core/authority.js';
import type { Ruling } from '../../../libs/tools/policy.js';
import { badge, dollars, type Html, type Tone, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { effectiveRuling, toolNames } from '../views/policy.js';
import { parsed, type SignedIn } from '../views/visit.js';

const ENTRIES: [label: string, mode: Mode][] = [
  ['Chat', 'DAEMON'],
  ['Schedule', 'SCHEDULER'],
  ['Terminal', 'REPL'],
  ['MCP host', 'HEADLESS'],
];

const TONES: Record<Ruling['verdict'], Tone> = { allow: 'good', ask: 'warn', deny: 'plain' };

const querySchema = z.object({ tool: z.string().trim().max(200, 'A name has at most 200 characters.').default('') });

function agentView(config: Config, name: string, agent: AgentConfig, only: string): Html {
  const rows = (only ? [only] : toolNames(config, agent)).map((tool) => {
    const rulings = ENTRIES.map(([, mode]) => effectiveRuling(config, agent, tool, mode));
    return [
      html`<code>${words(tool)}</code>`,
      ...rulings.map(({ verdict, rule }) => html`<span title="${rule}">${badge(TONES[verdict], verdict)}</span>`),
      html`<span class="muted">${rulings[0]?.rule}</span>`,
    ];
  });
  const chats = config.bindings
    .filter((each) => each.agent === name)
    .map(({ platform, chat }) => `${platform}:${chat}`);
  const { rounds, seconds, usd } = agent.limits;
  return html`
    <section class="card" aria-label="${name}">
      <header>
        <h2>${name}</h2>
        <span class="muted">${[...new Set(chats)].join(', ') || 'bound to no chat'} · at most ${rounds} rounds, ${seconds} s and ${dollars(usd)} a turn</span>
      </header>
      ${table(['Tool', ...ENTRIES.map(([label]) => label), 'Why, in a chat'], rows)}
    </section>`;
}

export const agentsPage =
  (config: Config): Handler<SignedIn> =>
  (c) => {
    const { tool } = parsed(querySchema, c.req.query());
    const body = html`
      <header>
        <h1>Agents</h1><span class="muted">What the config lets each one do. A hook can only narrow it.</span>
        <form class="search" role="search">
          <input type="search" name="tool" value="${tool}" placeholder="A tool's whole name" aria-label="Tool" data-key="/"><button>Check</button>
        </form>
      </header>
      ${Object.entries(config.agents).map(([name, agent]) => agentView(config, name, agent, tool))}`;
    return page(c, 'Agents', body);
  };
