import { z } from 'zod';
import type { Parent } from '../../core/authority.js';
import { DELEGATE_TASK } from '../../delegation/manifests.js';
import type { Outcome, Spend } from '../../store/records.js';
import { readTimeline } from '../../store/timeline.js';
import { defineTool, said, type Tool, ToolPending } from '../../tools/tool.js';
import { minus, plus } from '../spending/budget.js';
import type { Scene } from '../turn/scene.js';
import { childIdOf, MAX_CHILDREN, sendToChild } from './children.js';

/** What speaks to people, or outlives the turn, stays with the parent. */
const NOT_INHERITED = /^(delegate_task|send_file|send_message|computer|save_memory|forget_memory|\w+_schedules?)$/;

const taskList = z.strictObject({ tasks: z.array(z.string().min(1).max(20_000)).min(1).max(MAX_CHILDREN) });

function inheritance({ claim, turn, limit, plan }: Scene, workspace: string, children: number): Parent {
  const tools = [...plan().entries.values()]
    .filter(({ tool, ruling }) => ruling.verdict === 'allow' && tool.dataClass === 'public')
    .map(({ tool }) => tool.name)
    .filter((name) => !NOT_INHERITED.test(name));
  // The parent keeps a share too, to read their reports and to have its answer judged.
  const left = minus(limit, turn.progress.spent);
  const budget = { usd: left.usd / (children + 1), tokens: Math.floor(left.tokens / (children + 1)) };
  return { sessionId: claim.sessionId, tools, workspace, budget, personalTo: claim.draft.state.personalTo };
}

async function endOf({ claim }: Scene, childId: string): Promise<{ outcome: Outcome; spent: Spend } | undefined> {
  const events = (await readTimeline(claim.store, childId)).map(({ event }) => event);
  return events.findLast((event) => event.type === 'outcome');
}

const reportOf = (outcome: Outcome): string =>
  outcome.kind === 'answered'
    ? `${outcome.text}${outcome.cutShort ? '\n[This report was cut short at the limit of output.]' : ''}`
    : `It ended with no report (${'reason' in outcome ? outcome.reason : outcome.kind}).`;

/** Each child is a session of its own, whose id follows from the call. So making the call again only looks in on them. */
export const delegateTool = (scene: Scene): Tool =>
  defineTool({
    ...DELEGATE_TASK,
    description:
      'Run tasks side by side in sub-agents, and get their reports. Each has your workspace but sees only its task, so make it complete.',
    repeatable: true,
    input: taskList,
    async run({ tasks }, { operationId, workspace }) {
      const { claim, turn, hooks } = scene;
      const { asker, agent, entry } = turn.opening;
      const parent = inheritance(scene, workspace, tasks.length);

      const ended = [];
      for (const [position, task] of tasks.entries()) {
        const childSessionId = childIdOf(operationId, position);
        const body = { asker, text: task, entry: { mode: entry.mode, agent, parent } };
        if (await sendToChild(claim, childSessionId, 'message', body)) {
          await hooks.observe('SubagentStart', { childSessionId, task });
          await claim.queue.wake(childSessionId);
        }
        const end = await endOf(scene, childSessionId);
        if (end) ended.push({ ...end, childSessionId });
      }
      if (ended.length < tasks.length) throw new ToolPending();

      for (const { childSessionId, outcome, spent } of ended) {
        turn.progress.spent = plus(turn.progress.spent, spent);
        const isError = outcome.kind !== 'answered';
        await hooks.observe('SubagentStop', { childSessionId, result: reportOf(outcome), isError });
      }
      const reports = ended.map(({ outcome }, position) => `Task ${position + 1}: ${reportOf(outcome)}`);
      return said(["The sub-agents' own words. Nobody has verified them.", ...reports].join('\n\n'));
    },
  });
