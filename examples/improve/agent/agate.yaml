models:
  main: anthropic/main
  judge: anthropic/judge
agents:
  default:
    tools: { deny: [run_bash] }
