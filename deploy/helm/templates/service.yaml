apiVersion: v1
kind: Service
metadata:
  name: {{ include "agate.name" . }}
  labels:
    {{- include "agate.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "agate.selector" . | nindent 4 }}
    app.kubernetes.io/component: gateway
  ports:
    - { name: http, port: {{ .Values.port }}, targetPort: http }
    {{- if and .Values.ingress.host .Values.ingress.console }}
    # Nothing listens here. An Ingress cannot refuse a path, so it sends those that must stay private to this port.
    - { name: closed, port: 9, targetPort: 9 }
    {{- end }}
