import { z } from 'zod';
import type { Folders } from '../core/folders.js';
import { isInherited } from '../core/tool-manifest.js';
import { isUnasked, type Parent, type Trigger } from '../core/trigger.js';
import { minus, NO_SPEND, plus } from '../spending/budget.js';
import type { Outcome } from '../store/records.js';
import { latestOutcomes } from '../store/turns.js';
import type { Tool } from '../tools/tool.js';
import { defineTool, said, ToolPending } from '../tools/tool.js';
import type { TurnContext } from '../turns/context.js';
import { spentBy } from '../turns/draft.js';
import { stricterRuling } from '../turns/rights.js';
import { childIdOf, MAX_CHILDREN, sendToChild } from './children.js';
import { DELEGATE_TASK } from './manifests.js';

const taskList = z.strictObject({ tasks: z.array(z.string().min(1).max(20_000)).min(1).max(MAX_CHILDREN) });

function inheritance(context: TurnContext, folders: Folders, children: number): Parent {
  const { claim, turn, limit, plan } = context;
  const tools = [...plan().entries.values()]
    .filter(({ tool, ruling }) => ruling.verdict === 'allow' && isInherited(tool) && !stricterRuling(context, tool))
    .map(({ tool }) => tool.name);
  // The parent keeps a share too, to read their reports and to have its answer judged.
  const left = minus(limit, spentBy(turn));
  const budget = { usd: left.usd / (children + 1), tokens: Math.floor(left.tokens / (children + 1)) };
  const { personalTo } = turn.progress;
  const needsBinding = turn.opening.trigger.agent === undefined || undefined;
  return { sessionId: claim.sessionId, turnId: turn.opening.id, tools, ...folders, budget, personalTo, needsBinding };
}

const reportOf = (outcome: Outcome): string =>
  outcome.kind === 'answered'
    ? `${outcome.text}${outcome.cutShort ? '\n[This report was cut short at the limit of output.]' : ''}`
    : `It ended with no report (${'reason' in outcome ? outcome.reason : outcome.kind}).`;

/** Each child is a session of its own, whose id follows from the call. So making the call again only looks in on them. */
export const delegateTool = (context: TurnContext): Tool =>
  defineTool({
    ...DELEGATE_TASK,
    description:
      'Run tasks side by side in sub-agents, and get their reports. Each has your workspace but sees only its task, so make it complete.',
    repeatable: true,
    pends: true,
    input: taskList,
    async run({ tasks }, { operationId, workspace, uploads, scope: { mode } }, signal) {
      const { claim, turn, hooks } = context;
      const { asker, agent } = turn.opening;
      const trigger: Trigger = {
        kind: 'delegation',
        mode,
        agent,
        parent: inheritance(context, { workspace, uploads }, tasks.length),
        unasked: isUnasked(turn.opening.trigger) || undefined,
      };

      const jobs = tasks.map((task, position) => ({ task, childSessionId: childIdOf(operationId, position) }));
      const ids = jobs.map(({ childSessionId }) => childSessionId);
      const earlier = turn.progress.children;
      const children = {
        sessionIds: [...new Set([...(earlier?.sessionIds ?? []), ...ids])],
        spent: earlier?.spent ?? NO_SPEND,
      };
      turn.progress.children = children;

      const ended = [];
      for (const { task, childSessionId } of jobs) {
        signal.throwIfAborted();
        if (await sendToChild(claim, childSessionId, 'message', { asker, trigger, text: task })) {
          await hooks.observe('SubagentStart', { childSessionId, task });
          await claim.queue.wake(childSessionId);
        }
        const [child] = await latestOutcomes(claim.store, { sessionId: childSessionId }, 1);
        if (child?.outcome) ended.push({ childSessionId, outcome: child.outcome, cost: child.cost });
      }
      if (ended.length < tasks.length) throw new ToolPending();

      for (const { childSessionId, outcome, cost } of ended) {
        children.spent = plus(children.spent, cost);
        const isError = outcome.kind !== 'answered';
        await hooks.observe('SubagentStop', { childSessionId, result: reportOf(outcome), isError });
      }
      const reports = ended.map(({ outcome }, position) => `Task ${position + 1}: ${reportOf(outcome)}`);
      return said(["The sub-agents' own words. Nobody has verified them.", ...reports].join('\n\n'));
    },
  });
