import { rm } from 'node:fs/promises';
import { test } from '../../support/bot.js';
import { bindings, fileOf, holding, turn } from './bot.js';

const PAY = fileOf('pay.txt', 'a zebra');
const SEARCH = ['search_files', { text: 'zebra' }];

/** Replaces the files on the disk with these, as format 1 would have left them. */
async function layOut(s, files) {
  for (const folder of ['workspaces', 'conversations'])
    await rm(`${s.dir}/.agate/${folder}`, { recursive: true, force: true });
  for (const [path, content] of Object.entries(files)) await s.write(path, content);
}

test.concurrent('an old private workspace carries on with its one agent, and with none of several', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('slack', {
    config: (chat) => ({ agents: { finance: {} }, bindings: bindings(chat, 'finance') }),
  });
  const user = s.people.stranger;
  const threads = [(await turn(s, { files: [PAY] })).thread, (await turn(s, { files: [PAY] })).thread];
  await turn(s, { thread: threads[1], user });
  const sessions = await s.sql('SELECT id FROM session ORDER BY thread');
  const old = sessions.flatMap(({ id }) => [
    [`.agate/workspaces/${id}/sums.txt`, 'zebra sums'],
    [`.agate/workspaces/${id}/${PAY.path}`, 'an edited zebra'],
  ]);
  await s.restart('stop', () => layOut(s, Object.fromEntries(old)));

  const asSent = [`${PAY.path}:1: a zebra`];
  expect((await turn(s, { thread: threads[0], user }, [SEARCH])).results).toEqual(asSent);
  expect((await turn(s, { thread: threads[0] }, [SEARCH])).results).toEqual([
    `sums.txt:1: zebra sums\n${PAY.path}:1: an edited zebra`,
  ]);
  expect((await turn(s, { thread: threads[1] }, [SEARCH])).results).toEqual(asSent);
  expect((await turn(s, { thread: threads[1], user }, [SEARCH])).results).toEqual(asSent);
  expect(await holding(s.dir, 'zebra sums')).toHaveLength(2);
  expect(s.bot.log()).toContain(`workspaces/${sessions[1].id}, so it is kept`);
});

const shared = (chat) => ({ agents: { default: { workspace: 'work' } }, bindings: bindings(chat) });

test.concurrent('old uploads leave a shared workspace for their own conversations', async ({ startBot, expect }) => {
  const s = await startBot('slack', { config: shared });
  const [both, erased] = [fileOf('both.txt', 'zebra for two'), fileOf('erased.txt', 'zebra of nobody')];
  await turn(s, { dm: true, files: [PAY, both] });
  const { thread } = await turn(s, { files: [both] });
  await s.restart('stop', () =>
    layOut(s, {
      [`work/${PAY.path}`]: 'an edited zebra',
      [`work/${both.path}`]: both.data,
      [`work/${erased.path}`]: erased.data,
      'work/uploads/20260101/own.txt': "the operator's zebra",
    }),
  );

  const found = async (place) => (await turn(s, place, [SEARCH])).results[0].match(/\w+\.txt.*/g).sort();
  const [own, forTwo] = ["own.txt:1: the operator's zebra", 'both.txt:1: zebra for two'];
  expect(await found({ dm: true })).toEqual([forTwo, own, 'pay.txt:1: an edited zebra']);
  expect(await found({ thread })).toEqual([forTwo, own]);
  expect(await found({})).toEqual([own]);
  expect(await holding(s.dir, 'of nobody')).toEqual([`.agate/unclaimed-${erased.path}`]);
});

test.concurrent('an erasure removes an old upload before the new release has ever started', async ({
  startBot,
  expect,
}) => {
  const s = await startBot('slack', { config: shared });
  await turn(s, { dm: true, files: [PAY] });
  await s.bot.stop();
  await layOut(s, { [`work/${PAY.path}`]: PAY.data });
  expect(await s.cli('data', 'erase', `slack:${s.people.asker}`, '--yes')).toMatchObject({ code: 0 });
  expect(await holding(s.dir, 'zebra')).toEqual([]);
});
