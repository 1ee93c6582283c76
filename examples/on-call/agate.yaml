# An on-call agent in one Slack channel. docs/on-call.md takes it to its first approved restart.
# Put in the ids of your own channel and of those who are on call.

webhooks:
  alerts:
    chat: "slack:C0123ABCD"
    prompt: Find the cause, and propose the smallest fix.
    secretEnv: ALERTS_SECRET
    thread: /groupLabels/alertname

mcp:
  cluster:
    command: node
    args: [practice-cluster.mjs]
    effect: execute
    tools: { "get_*": { effect: read } }

agents:
  default:
    instructions: AGENT.md
    tools: { allow: ["cluster__get_*"], ask: [cluster__restart_pod] }

bindings:
  - chat: "slack:C0123ABCD"
    users: [U0123ABCD, U0789IJKL]

review:
  chat: "slack:C0456EFGH" # the desk
  reviewers: [U0123ABCD, U0789IJKL]
  selfApprove: false
