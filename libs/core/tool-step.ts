/** A tool that a turn has used. It holds nothing that a model wrote, so a chat may be shown it unchecked. */
export interface ToolStep {
  tool: string;
  times: number;
}

export const withStep = (steps: readonly ToolStep[], tool: string): ToolStep[] =>
  steps.some((step) => step.tool === tool)
    ? steps.map((step) => (step.tool === tool ? { tool, times: step.times + 1 } : step))
    : [...steps, { tool, times: 1 }];

const MOST_SHOWN = 12;

export function describeSteps(steps: readonly ToolStep[]): string {
  const shown = steps.slice(-MOST_SHOWN).map(({ tool, times }) => (times > 1 ? `${tool} ×${times}` : tool));
  return [...(steps.length > MOST_SHOWN ? ['…'] : []), ...shown].join(', ');
}
