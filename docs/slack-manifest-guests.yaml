# The manifest for a workspace whose guests use the bot. docs/slack.md says how it differs.
display_information:
  name: Agate
  description: An AI agent whose every answer is checked before it is sent
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Agate
    always_online: true
  slash_commands:
    - command: /agate
      description: Ask a question, or give a command
      usage_hint: QUESTION | stop | new | status | why | human | memory | disconnect | console | help
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - im:history
      - mpim:history
      - reactions:write
      - users:read
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  org_deploy_enabled: false
  token_rotation_enabled: false
