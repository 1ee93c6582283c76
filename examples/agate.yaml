# Copy this file to the folder that Agate runs in, and put your own ids in it.
# Every key is optional; docs/configuration.md lists them all. Tokens and keys go in .env.

models:
  main: anthropic/claude-opus-5-5
  judge: anthropic/claude-sonnet-5

# Who is heard, and where. The first match wins, and everyone else is ignored.
bindings:
  - chat: slack:C0123ABCD
    users: members
  - chat: slack:dm
    users: [U0123ABCD]
    agent: operations
  - chat: discord:1234567890123456789
    users: "*"
  - chat: telegram:-1001234567890
    users: [100001, 100002]

# Where held answers and tool requests go, and who may decide.
review:
  chat: slack:C0456EFGH
  reviewers: [U0123ABCD]
  expireAfter: 24h

agents:
  # Its instructions are in AGENT.md, if that file is beside this one.
  default:
    tools:
      allow: [web_fetch]
  operations:
    workspace: ./workspace
    tools:
      allow: [web_fetch, write_file]
      ask: [run_bash]
    limits:
      rounds: 50
      usd: 3.5
