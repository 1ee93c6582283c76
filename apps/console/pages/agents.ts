import type { Handler } from 'hono';
import { html } from 'hono/html';
import { z } from 'zod';
import type { AgentConfig, Config } from '../../../libs/config/config.js';
import type { Mode } from '../../../libs/core/authority.js';
import type { Runtime } from '../../../libs/sessions/runtime.js';
import { readFoundTools } from '../../../libs/store/found-tools.js';
import type { OptionalManifest } from '../../../libs/tools/optional.js';
import type { Ruling } from '../../../libs/tools/policy.js';
import { badge, dollars, empty, type Html, type Tone, table, words } from '../views/format.js';
import { page } from '../views/layout.js';
import { effectiveRuling, knownTools, supposedTools, toolsNamedBy } from '../views/policy.js';
import { parsed, type SignedIn } from '../views/visit.js';

const ENTRIES: [label: string, mode: Mode][] = [
  ['Chat', 'DAEMON'],
  ['Schedule', 'SCHEDULER'],
  ['Terminal', 'REPL'],
  ['MCP host', 'HEADLESS'],
];

const TONES: Record<Ruling['verdict'], Tone> = { allow: 'good', ask: 'warn', deny: 'plain' };

const querySchema = z.object({ tool: z.string().trim().max(200, 'A name has at most 200 characters.').default('') });

function nameOf({ name, fullName = name }: OptionalManifest): Html {
  const alias = name === fullName ? '' : html`<br><span class="muted">to the model: <code>${words(name)}</code></span>`;
  return html`<code>${words(fullName)}</code>${alias}`;
}

function agentView(config: Config, name: string, agent: AgentConfig, tools: OptionalManifest[]): Html {
  const rows = tools.map((tool) => {
    const rulings = ENTRIES.map(([, mode]) => effectiveRuling(config, agent, tool, mode));
    return [
      nameOf(tool),
      ...rulings.map(({ verdict, rule }) => html`<span title="${rule}">${badge(TONES[verdict], verdict)}</span>`),
      html`<span class="muted">${rulings[0]?.rule}</span>`,
    ];
  });
  const chats = config.bindings
    .filter((each) => each.agent === name)
    .map(({ platform, chat }) => `${platform}:${chat}`);
  const { rounds, seconds, usd } = agent.limits;
  return html`
    <section class="card" aria-label="Agent ${name}">
      <header>
        <h2>${name}</h2>
        <span class="muted">${[...new Set(chats)].join(', ') || 'bound to no chat'} · at most ${rounds} rounds, ${seconds} s and ${dollars(usd)} a turn</span>
      </header>
      ${table(['Tool', ...ENTRIES.map(([label]) => label), 'Why, in a chat'], rows)}
    </section>`;
}

export const agentsPage =
  ({ config, store }: Runtime): Handler<SignedIn> =>
  async (c) => {
    const { tool } = parsed(querySchema, c.req.query());
    const found = await readFoundTools(store);
    const known = toolsNamedBy(tool || '*', knownTools(config, found));
    const supposed = known.length === 0 ? supposedTools(config, tool) : [];
    const tools = [...known, ...supposed];
    const unreached = Object.keys(config.mcp).filter((server) => !found.has(server));
    const agents = Object.entries(config.agents).map(([name, agent]) => agentView(config, name, agent, tools));
    const body = html`
      <header>
        <h1>Agents</h1><span class="muted">What the config lets each one do. A hook can only narrow it.</span>
        <form class="search" role="search">
          <input type="search" name="tool" value="${tool}" placeholder="A tool's name, or a pattern" aria-label="Tool" data-key="/"><button>Check</button>
        </form>
      </header>
      ${unreached.map((server) => html`<p class="banner warn">No worker has reached the MCP server <code>${server}</code> yet, so its tools are not listed. <code>agate doctor</code> tells why.</p>`)}
      ${supposed.length > 0 ? html`<p class="banner warn">No worker has found this tool. These would be the verdicts if its server offered it.</p>` : ''}
      ${tools.length > 0 ? agents : html`<div class="card">${empty('No tool fits. An MCP tool exists only if the config gives it an effect.')}</div>`}`;
    return page(c, 'Agents', body);
  };
