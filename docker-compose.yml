# A fleet. Put agate.yaml in ./config, and the tokens, keys and two passwords in ./.env, which no container mounts:
#   docker compose up -d --scale worker=3
# The passwords go into URLs, so make them with `openssl rand -hex 24`. See docs/operations.md.

x-agate: &agate
  build:
    context: .
    args:
      SDKS: ${SDKS:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7450/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
    interval: 15s
    timeout: 10s
    start_period: 30s

x-state: &state
  DATABASE_URL: postgresql://agate:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/agate
  REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis

services:
  gateway:
    <<: *agate
    command: [gateway]
    volumes: ["./config:/config:ro"]
    environment:
      <<: *state
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
      DISCORD_BOT_TOKEN: ${DISCORD_BOT_TOKEN:-}
      TELEGRAM_BOT_TOKEN: ${TELEGRAM_BOT_TOKEN:-}

  worker:
    <<: *agate
    command: [worker]
    volumes: ["./config:/config:ro", "workspaces:/data"]
    environment:
      <<: *state
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ZAI_API_KEY: ${ZAI_API_KEY:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
      TYPESAFE_API_KEY: ${TYPESAFE_API_KEY:-}
      BRAVE_API_KEY: ${BRAVE_API_KEY:-}
    # For run_bash only. docs/sandbox.md says what this costs.
    # security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: agate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agate]
      interval: 5s

  # It only wakes workers, so it keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  postgres:
  workspaces:
