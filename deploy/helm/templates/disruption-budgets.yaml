{{- range $role := list "gateway" "worker" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "agate.name" $ }}-{{ $role }}
  labels:
    {{- include "agate.labels" $ | nindent 4 }}
spec:
  maxUnavailable: {{ (get $.Values $role).maxUnavailable }}
  # While Postgres is down no pod is ready, and that must not keep a node from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "agate.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
