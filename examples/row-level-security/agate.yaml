mcp:
  db:
    command: node
    args: [server.js]
    env: { RLS_DATABASE_URL: "${RLS_DATABASE_URL}" }
    tools: { inspect: { effect: read }, migrate: { effect: admin } }
agents:
  default:
    instructions: AGENT.md
    tools: { allow: [db__inspect], ask: [db__migrate] }
hooks: [./verifier.js]
