# Prometheus's alert rules for one Agate, of one process or many. Scrape /metrics of every process.
#
# A counter with labels has no series until its first event, so `increase` cannot see that event. The rules for such
# counters therefore also count the series that are new.
groups:
  - name: agate
    rules:
      - alert: AgateGatewayMissing
        expr: absent(agate_messenger_up)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No gateway of Agate is being scraped.
          description: If none is running, nobody is heard. Otherwise correct the scrape.

      - alert: AgateMessengerDown
        # A standby gateway reports 0.
        expr: max by (platform) (agate_messenger_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No gateway hears {{ $labels.platform }}.
          description: The active gateway's log has the fix.

      - alert: AgateDatabaseDown
        expr: agate_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Postgres does not answer {{ $labels.instance }}.
          description: That process accepts and answers nothing.

      - alert: AgateDatabaseReadOnly
        expr: max(agate_database_read_only) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Postgres refuses writes.
          description: Nothing is accepted or answered. See that DATABASE_URL leads to the primary.

      - alert: AgateQueueDown
        expr: agate_queue_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The queue takes no write from {{ $labels.instance }}.
          description: Messages are stored, and wait until the queue is back.

      - alert: AgateDiskNearlyFull
        expr: agate_disk_nearly_full == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The disk of the data folder of {{ $labels.instance }} is nearly full.
          description: Free some space, or set `retention`. See agate_disk_free_bytes.

      - alert: AgateEventLoopStalled
        # Prometheus 3 stores the bucket's bound as 1.0.
        expr: |
          increase(agate_event_loop_delay_seconds_count[10m])
            - ignoring (le) increase(agate_event_loop_delay_seconds_bucket{le=~"1|1.0"}[10m]) > 0.5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} stood still for over a second."
          description: Everyone in that process waited. Its machine is overloaded, or a hook is blocking.

      - alert: AgateQueueSlow
        expr: max(agate_queue_oldest_seconds) > 60
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A message has waited over a minute for a worker.
          description: There are too few workers or lanes. See agate_queue_depth and agate_turns_running.

      - alert: AgateRepliesLate
        expr: max(agate_outbox_lag_seconds) > 120
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A reply has waited over two minutes to be sent.
          description: A messenger is down, or is limiting the bot.

      - alert: AgateSendsFailing
        expr: |
          sum by (platform) (
            increase(agate_sends_total{state="failed"}[10m]) > 0
            or agate_sends_total{state="failed"} unless last_over_time(agate_sends_total[1h] offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.platform }} has refused a message of the bot."
          description: The active gateway's log has the reason.

      - alert: AgateWebhookRefused
        expr: |
          sum by (webhook, status) (
            increase(agate_webhook_refusals_total[10m]) > 0
            or agate_webhook_refusals_total unless last_over_time(agate_webhook_refusals_total[1h] offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: The webhook {{ $labels.webhook }} has refused a delivery with status {{ $labels.status }}.
          description: A sender's alerts are not being looked into. docs/alerts.md says what each status means.

      - alert: AgateAnswerUndelivered
        expr: max(agate_answers_undelivered) > min(min_over_time(agate_answers_undelivered[1h]))
        labels: { severity: warning }
        annotations:
          summary: An asker has not got their answer.
          description: Remove the cause, and send it again from the console. agate_turns_total counts it as answered.

      - alert: AgateReviewOverdue
        # Set this to what you have promised askers.
        expr: max(agate_review_oldest_seconds) > 3600
        labels: { severity: warning }
        annotations:
          summary: A review has waited too long.
          description: Nobody is working the desk. See agate_reviews_open.

      - alert: AgateModelDown
        expr: max(agate_models_down) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A model or the judge is failing.
          description: Askers may be waiting for it. The console's Overview names it, and has the remedy.

      - alert: AgateJudgeFailing
        expr: |
          sum(
            increase(agate_verdicts_total{verdict="verification_error"}[10m]) > 0
            or agate_verdicts_total{verdict="verification_error"} unless last_over_time(agate_verdicts_total[1h] offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: The judge could not be used.
          description: Answers are being held. The console's Overview has the remedy.

      - alert: AgateTurnsFailing
        expr: |
          sum by (detail) (
            increase(agate_turns_total{outcome="stopped", detail=~"provider_error|billing_error|internal_error"}[10m]) > 0
            or agate_turns_total{outcome="stopped", detail=~"provider_error|billing_error|internal_error"}
              unless last_over_time(agate_turns_total[1h] offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: Turns are ending with {{ $labels.detail }}.
          description: Askers get a notice and no answer. A worker's log has the cause.

      - alert: AgateSpendingHigh
        # Set this to the US dollars that would surprise you in an hour.
        expr: sum(increase(agate_cost_usd_total[1h])) > 50
        labels: { severity: warning }
        annotations:
          summary: Models have cost more than expected in the last hour.
          description: "`budgets` sets a cap. For models that have no price, see agate_tokens_total."
