import { toolResults } from '../support/bot.js';
import { openReviews } from './visitor.js';

const LEAVE = '# Leave\n\n## Parental leave\n\nParents get nineteen weeks of <b>paid</b> leave.\n';

function main(request) {
  const found = toolResults(request).at(-1)?.text;
  const query = request.messages.at(-1).text;
  if (!found) return { toolCalls: [{ name: 'search_knowledge', input: { query: query.slice(-60) } }] };
  return { text: found.includes('nineteen') ? 'Parents get **nineteen weeks**. [S1]' : 'The documents do not say.' };
}

/**
 * A help desk with one open review of each kind: a `complaint` about a cited answer, a `question` that the handbook
 * could not answer, a held `answer` and a `draft`. The stranger reviews for another desk, which has another agent.
 */
export async function helpDesk(startBot) {
  const s = await startBot('telegram', {
    main,
    files: { 'handbook/leave.md': LEAVE },
    config: ({ people }) => ({
      knowledge: { handbook: { path: 'handbook', url: 'https://wiki.example.org/{path}' } },
      agents: { default: { knowledge: ['handbook'] }, sales: {} },
      bindings: [
        {
          chat: 'telegram:-1000600',
          users: '*',
          agent: 'sales',
          review: { chat: 'telegram:-1000601', reviewers: [people.stranger] },
        },
        { chat: 'telegram:dm', users: [503], delivery: 'approve' },
        { chat: 'telegram:dm', users: [504], delivery: 'shadow' },
        { chat: 'telegram:dm', users: '*', feedback: true },
      ],
    }),
  });
  await s.until(async () => (await s.sql('SELECT FROM knowledge_source WHERE synced_at IS NOT NULL')).length);
  for (const asker of [501, 503, 504]) s.open('How long is parental leave?', asker);
  await s.sees(s.open('Is there parking for my van?', 502), 'do not say');
  s.open('!human', 502);
  const { id: messageId, buttons } = await s.until(() => s.shown(501).find((each) => each.buttons.length > 0));
  s.server.pressButton({ userId: 501, chatId: 501, messageId, data: buttons[1].data });
  await openReviews(s, 4);
  const rows = await s.sql("SELECT id, session_id, item::json #>> '{subject,kind}' AS kind FROM review");
  return {
    s,
    reviews: Object.fromEntries(rows.map(({ kind, id, session_id: sessionId }) => [kind, { id, sessionId }])),
  };
}
