route:
  receiver: agate
  group_by: [alertname]
  group_wait: 10s
  group_interval: 1m
receivers:
  - name: agate
    webhook_configs:
      - url: http://127.0.0.1:7450/hooks/alerts
        send_resolved: true
        http_config:
          authorization: { credentials_file: alerts.secret }
