// A test bot as a person at a terminal meets it: the folder is trusted, and no messenger has a token unless a daemon runs.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { AGATE, bareEnv } from '../../support/agate-process.js';
import { test as base } from '../../support/bot.js';
import { openPty } from '../../support/pty.js';

export const WAYS = [
  ['REPL', false],
  ['IPC', true],
] as const;

export const WRITE = ['write_file', { path: 'note.txt', content: 'hello' }];
export const never = () => new Promise(() => {});
export const withWorkspace = (tools = {}) => ({ agents: { default: { workspace: 'work', tools } } });

export const test = base.extend({
  async desk({ startBot }, use) {
    const cleanUps = [];
    await use(async ({ daemon = false, trusted = true, ...options } = {}) => {
      const s = await startBot('telegram', { ...options, start: false });
      if (trusted) s.env.AGATE_CONFIG = `${s.dir}/agate.yaml`;
      const tokens = { TELEGRAM_BOT_TOKEN: s.env.TELEGRAM_BOT_TOKEN };
      async function startDaemon() {
        Object.assign(s.env, tokens);
        await s.start();
        await s.until(() => s.bot.log().includes('Agate is running'));
      }
      delete s.env.TELEGRAM_BOT_TOKEN;
      if (daemon) await startDaemon();

      return Object.assign(s, {
        tokens,
        startDaemon,
        pty(...args) {
          const pty = openPty(s.dir, s.env, args);
          cleanUps.push(() => {
            pty.type('\x03\x03');
            return pty.exited;
          });
          return pty;
        },
        async host() {
          const client = new Client({ name: 'test', version: '1' });
          const errors = [];
          client.onerror = (error) => errors.push(error);
          const args = [AGATE, 'mcp', '--dir', s.dir];
          await client.connect(
            new StdioClientTransport({ command: process.execPath, args, env: bareEnv(s.dir, s.env), stderr: 'ignore' }),
          );
          cleanUps.push(() => client.close());
          const run = (prompt, how?) => client.callTool({ name: 'run_agent', arguments: { prompt } }, undefined, how);
          return { client, errors, run };
        },
      });
    });
    await Promise.all(cleanUps.map((cleanUp) => cleanUp()));
  },
});
