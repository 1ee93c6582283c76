# A help desk in one Slack channel. docs/help-desk.md takes it from shadow to auto.
# Put in the ids of your own two channels and of your reviewers.

knowledge:
  handbook: { path: ./handbook, url: "https://wiki.example.org/{path}" }

agents:
  default:
    instructions: AGENT.md
    knowledge: [handbook]
    tools: { allow: [ask_human] }

bindings:
  - chat: "slack:C0123ABCD" # where people ask
    users: members
    respond: auto
    delivery: shadow # then approve, and then auto
    feedback: true

review:
  chat: "slack:C0456EFGH" # the desk
  reviewers: [U0789IJKL]
