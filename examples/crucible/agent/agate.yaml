agents:
  default:
    instructions: AGENT.md
