# A help channel in a public Discord server. docs/community.md explains each key.
# Put in the ids of your own two channels and two roles.

knowledge:
  project: { path: ./pages }

agents:
  default:
    instructions: AGENT.md
    knowledge: [project]

bindings:
  - chat: "discord:400000000000000001" # the help channel
    users: "*"
    except: ["group:500000000000000004"] # the role "No bot"
    respond: all
    onFail: decline
    feedback: true

review:
  chat: "discord:400000000000000002" # the desk
  reviewers: ["group:500000000000000003"] # the moderators' role

budgets:
  - { per: user, period: day, usd: 0.5 }
  - { per: installation, period: month, usd: 100 }
