{{/* Short enough for a suffix, within the 63 characters of a name. */}}
{{- define "agate.name" -}}
{{- ternary .Release.Name (printf "%s-agate" .Release.Name) (contains "agate" .Release.Name) | trunc 54 | trimSuffix "-" -}}
{{- end -}}

{{- define "agate.selector" -}}
app.kubernetes.io/name: agate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "agate.labels" -}}
{{ include "agate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The ConfigMap's key for a file's path. A key can hold no slash, and few other signs. */}}
{{- define "agate.fileKey" -}}
{{- printf "%s-%s" (sha256sum . | trunc 8) (regexReplaceAll "[^\\w.-]" (base .) "_" | trunc 200) -}}
{{- end -}}
