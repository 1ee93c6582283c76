agents:
  default:
    instructions: AGENT.md
    tools: { allow: [run_bash, send_file] }
    shell: { folders: [./.venv] }
