{{- $name := include "agate.name" . }}
{{- with .Values.ingress }}
{{- if .host }}
{{- $ports := dict "/hooks" "http" }}
{{- if .console }}
{{- $ports = dict "/" "http" "/healthz" "closed" "/readyz" "closed" "/metrics" "closed" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels:
    {{- include "agate.labels" $ | nindent 4 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - { hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          {{- /* With "/" last, for the controllers that take the first match and not the longest. */}}
          {{- range $path := keys $ports | sortAlpha | reverse }}
          - path: {{ $path }}
            pathType: Prefix
            backend:
              service: { name: {{ $name }}, port: { name: {{ get $ports $path }} } }
          {{- end }}
{{- end }}
{{- end }}
