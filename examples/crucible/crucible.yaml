name: spending
repository: agent # campaign.js makes a git repository of a copy of this folder
baseline: main
allowedPaths: [AGENT.md, skills]
evaluator: [agate.yaml]
tasks: train.jsonl
trials: 1
seed: 7
models: { main: anthropic/main, judge: anthropic/judge, user: anthropic/user }
assay: { kind: agate }
promotion:
  minimumTasks: 6
  minimumFamilies: 6
  minimumCandidateMean: 0.5
  materiality: 0.25
  confidence: 0.885
  bootstrapSamples: 10000
budget: { calls: 200, tokens: 1000000, usd: 5, seconds: 300, changedLines: 20 }
vetoes:
  - { name: used_the_shell, failure: forbidden_tool }
  - { name: lost_its_purpose, command: [grep, -q, spending, AGENT.md] }
producer:
  kind: command
  command: [node, ./propose.js, anthropic/editor]
  env: [ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL]
  attempts: 3
