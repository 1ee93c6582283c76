{{- if not .Values.config.existingConfigMap }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "agate.name" . }}
  labels:
    {{- include "agate.labels" . | nindent 4 }}
data:
  agate.yaml: {{ quote .Values.config.agateYaml }}
  {{- range $path, $text := .Values.config.files }}
  {{ include "agate.fileKey" $path }}: {{ quote $text }}
  {{- end }}
{{- end }}
