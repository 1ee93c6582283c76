import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { beginBatch, holdBack, latestBatch } from '../../libs/agent/batch.js';
import { newProgress } from '../../libs/agent/state.js';
import { gate, PLATFORMS, promptOf, test, toolResults } from '../support/bot.js';

const write = (path) => ({ name: 'write_file', input: { path, content: 'x' } });
const agent = (tools) => ({ agents: { default: { workspace: 'work', tools } } });
const written = (s) => readdir(join(s.dir, 'work')).catch(() => []);
const stored = (s, rows) => s.until(async () => (await s.sql('SELECT FROM inbox')).length === rows, `${rows} rows`);

/** A model that proposes these calls once `open` is called, and then says whether it has read the word "wait". */
function slowly(...toolCalls) {
  const { open, after } = gate();
  const main = (request, n) =>
    n === 1 ? after({ toolCalls }) : { text: /\bwait\b/.test(promptOf(request)) ? `corrected${n}` : `plain${n}` };
  return { open, main };
}

describe.concurrent('while a turn is at work', () => {
  test.for(PLATFORMS)(
    "on %s, the asker's correction is read before an effect, and judged",
    async (platform, { startBot }) => {
      const { open, main } = slowly({ name: 'list_files' }, write('a'));
      const s = await startBot(platform, { main, config: agent({ allow: ['write_file'] }) });
      const place = s.open('write it');
      await s.until(() => s.asked('main').length);
      s.say(place, 'wait, do not');
      await stored(s, 2);
      open();
      await s.sees(place, 'corrected2');
      await s.settled();
      expect(await written(s)).toEqual([]);
      expect(toolResults(s.asked('main')[1]).map(({ isError }) => isError)).toEqual([false, true]);
      expect(s.asked('judge').map(promptOf)).toEqual([expect.stringMatching(/write it.*Said later.*wait, do not/s)]);
      expect(await s.sql('SELECT last_seq, request FROM turn')).toEqual([
        { last_seq: 2, request: expect.stringContaining('wait, do not') },
      ]);
    },
  );

  test('a bystander steers nothing, and the asker then needs no mention to', async ({ startBot }) => {
    const [first, second] = [gate(), gate()];
    const replies = [first.after({ toolCalls: [write('a')] }), second.after({ toolCalls: [write('b')] })];
    const main = (_, n) => replies[n - 1] ?? { text: `answer${n}` };
    const s = await startBot('slack', { main, config: agent({ allow: ['write_file'] }) });
    const thread = s.open('write both');
    await s.until(() => s.asked('main').length);
    s.server.say({ user: s.people.reviewer, thread, text: 'write nothing', mention: true });
    await stored(s, 2);
    first.open();
    await s.until(() => s.asked('main').length === 2);
    s.say(thread, 'skip the second');
    await stored(s, 3);
    second.open();
    await s.sees(thread, 'answer4');
    expect(await written(s)).toEqual(['a']);
    expect(promptOf(s.asked('main')[2])).toContain('skip the second');
    expect(promptOf(s.asked('main')[2])).not.toContain('write nothing');
  });

  test('a call that is made again after a correction keeps its approval', async ({ startBot }) => {
    const main = (request) =>
      toolResults(request).at(-1)?.isError === false ? { text: 'alldone' } : { toolCalls: [write('a')] };
    const s = await startBot('telegram', { main, config: agent({ ask: ['write_file'] }) });
    const place = s.open('write it');
    const card = await s.card('Allow');
    s.say(place, 'any news?');
    await stored(s, 2);
    s.press(card, 'Allow');
    await s.sees(place, 'alldone');
    await s.settled();
    expect(await written(s)).toEqual(['a']);
    expect(s.asked('main').map((request) => promptOf(request).includes('any news?'))).toEqual([false, true, true]);
    expect(await s.sql('SELECT FROM review')).toHaveLength(1);
  });

  test("a sub-agent begins no effect while its parent's asker has said more", async ({ startBot }) => {
    const child = gate();
    function main(request) {
      const isChild = request.system.includes('another agent');
      if (toolResults(request).length > 0) return { text: isChild ? 'report' : 'alldone' };
      if (isChild) return child.after({ toolCalls: [write('a')] });
      return { toolCalls: [{ name: 'delegate_task', input: { tasks: ['write a'] } }] };
    }
    const s = await startBot('telegram', { main, config: agent({ allow: ['write_file', 'delegate_task'] }) });
    const place = s.open('have it written');
    await s.until(() => s.asked('main').length === 2);
    s.say(place, 'wait');
    await stored(s, 3);
    child.open();
    await s.sees(place, 'alldone');
    expect(await written(s)).toEqual([]);
    expect(promptOf(s.asked('main').at(-1))).toMatch(/report.*wait/s);
  });

  test('the status lists the tools that have run, and no name that the model made up', async ({ startBot }) => {
    const last = gate();
    const toolCalls = [{ name: 'list_files' }, { name: 'visit_evil_example' }, { name: 'list_files' }, write('a')];
    const main = (_, n) => (n === 1 ? { toolCalls } : last.after({ text: 'alldone' }));
    const s = await startBot('telegram', { main, config: agent({ allow: ['write_file'] }) });
    const place = s.open('look');
    await s.until(async () => (await s.sql("SELECT FROM session WHERE activity LIKE '%thinking%write_file%'")).length);
    s.say(place, '!status');
    expect(await s.sees(place, 'So far')).toContain('So far: list_files ×2, write_file.');
    last.open();
  });
});

test('a call that was held back lends its operation id once, and only to the same call in the next batch', () => {
  const turn = { opening: { id: 'turn' }, progress: newProgress() };
  function propose(...paths) {
    const content = paths.map((path, id) => ({ type: 'tool_call', id: String(id), ...write(path) }));
    beginBatch(turn, content);
    return latestBatch({ messages: [{ role: 'assistant', turnId: 'turn', content }] }, turn);
  }
  const first = propose('a', 'b');
  for (const call of first) holdBack(turn, call);
  const earlier = (calls) => calls.map((call) => first.findIndex((each) => each.operationId === call.operationId));
  expect(earlier(propose('c', 'a', 'a'))).toEqual([-1, 0, -1]);
  expect(earlier(propose('b', 'a'))).toEqual([-1, -1]);
});
