import { expect } from 'vitest';
import { silentLog } from '../../libs/core/log.js';
import { findAnswer, keepAnswer } from '../../libs/knowledge/verified.js';
import { openStore } from '../../libs/store/store.js';
import { addReview } from '../improve/search/reviews.js';
import { test } from '../support/bot.js';
import { askForLink, select, signedIn } from './visitor.js';

test('where desks share an agent, a verified answer is changed only by the desk that kept it', async ({ startBot }) => {
  const [owner, neighbour, atBoth] = [601, 602, 603];
  const s = await startBot('telegram', {
    config: {
      bindings: [
        { chat: 'telegram:-1000600', users: '*', review: { chat: 'telegram:-1000601', reviewers: [owner, atBoth] } },
        { chat: 'telegram:dm', users: '*', review: { chat: 'telegram:-1000602', reviewers: [neighbour, atBoth] } },
      ],
    },
  });
  const store = openStore(s.databaseUrl, silentLog);
  s.cleanUpFirst(store.close);
  const [kept, withoutReview] = ['a1', 'a2'];
  await addReview(store, kept, { action: 'approve', address: { platform: 'telegram', chat: '-1000600' } });
  for (const id of [kept, withoutReview])
    await keepAnswer(store, { id, agent: 'default', question: 'Leave?', answer: '30 days', by: { id: '', name: '' } });

  /** Reads, edits and retires an answer. Gives how many forms its page has, the statuses, and what is then stored. */
  async function tryAs(user, id) {
    const person = await signedIn(s, askForLink(s, user));
    const page = await person.get(`/verified/${id}`);
    const form = async () => ({ version: (await findAnswer(store, id)).key, question: 'Leave?', input: 'None' });
    const edit = await person.post(`/verified/${id}`, await form());
    const retire = await person.post(`/verified/${id}/retire`, await form());
    const statuses = [page, edit, retire].map(({ status }) => status);
    return [select(page, '[name=version]').length, ...statuses, (await findAnswer(store, id))?.answer];
  }
  const [refused, allowed] = [
    [0, 200, 403, 403, '30 days'],
    [2, 200, 303, 303, undefined],
  ];
  expect(await tryAs(neighbour, kept)).toEqual(refused);
  expect(await tryAs(owner, kept)).toEqual(allowed);
  expect(await tryAs(owner, withoutReview)).toEqual(refused);
  expect(await tryAs(atBoth, withoutReview)).toEqual(allowed);
});
