{{- /* Lists all that is missing or does not fit together, with its remedy. values.schema.json checks keys and types. */ -}}
{{- $problems := list -}}
{{- $secrets := .Values.secrets -}}
{{- $config := .Values.config -}}
{{- $ingress := .Values.ingress -}}

{{- if not .Values.image.repository -}}
  {{- $problems = append $problems "image.repository: Missing. Build Agate's Dockerfile, push the image, and write its name." -}}
{{- end -}}

{{- if not $secrets.gateway -}}
  {{- $problems = append $problems "secrets.gateway: Missing. Name the Secret that holds the messengers' tokens." -}}
{{- end -}}
{{- if not (or $secrets.worker .Values.worker.serviceAccountName) -}}
  {{- $problems = append $problems "secrets.worker: Missing. Name the Secret that holds the models' keys." -}}
{{- end -}}
{{- if not $secrets.shared -}}
  {{- $problems = append $problems "secrets.shared: Missing. Name the Secret that holds DATABASE_URL." -}}
{{- end -}}
{{- $named := values $secrets | compact -}}
{{- if ne (len $named) (len (uniq $named)) -}}
  {{- $problems = append $problems "secrets: One Secret is named twice. Keep them apart, so that gateways get no model key and workers no token." -}}
{{- end -}}

{{- if and $config.existingConfigMap (or $config.agateYaml $config.files) -}}
  {{- $problems = append $problems "config.existingConfigMap: It takes the place of config.agateYaml and config.files. Remove it or them." -}}
{{- else if not (or $config.existingConfigMap $config.agateYaml) -}}
  {{- $problems = append $problems "config.agateYaml: Missing. Add --set-file config.agateYaml=agate.yaml, or set config.existingConfigMap." -}}
{{- end -}}
{{- if and $config.items (not $config.existingConfigMap) -}}
  {{- $problems = append $problems "config.items: It lists the keys of config.existingConfigMap. Set that, or use config.files." -}}
{{- end -}}

{{- $bytes := len $config.agateYaml -}}
{{- range $path, $text := $config.files -}}
  {{- $bytes = add $bytes (len $text) -}}
  {{- if eq $path ".env" -}}
    {{- $problems = append $problems "config.files: A ConfigMap keeps no secret. Move what .env holds to the Secrets." -}}
  {{- else if eq $path "agate.yaml" -}}
    {{- $problems = append $problems "config.files: Give agate.yaml as config.agateYaml." -}}
  {{- else if or (ne $path (clean $path)) (hasPrefix "/" $path) (hasPrefix ".." $path) -}}
    {{- $problems = append $problems (printf "config.files: Write %q as a plain path below the folder of agate.yaml, such as skills/refunds/SKILL.md." $path) -}}
  {{- end -}}
{{- end -}}
{{- if gt $bytes 1048576 -}}
  {{- $problems = append $problems "config.files: A ConfigMap holds at most 1 MiB. Put large files on a volume, with worker.volumes." -}}
{{- end -}}

{{- with $config.agateYaml -}}
  {{- $file := fromYaml . -}}
  {{- $console := ternary $file.console dict (kindIs "map" $file.console) -}}
  {{- if $file.Error -}}
    {{- $problems = append $problems (printf "config.agateYaml: It must be the text of agate.yaml, as --set-file gives it (%s)." $file.Error) -}}
  {{- else -}}
    {{- if not (has $console.host (list "0.0.0.0" "::")) -}}
      {{- $problems = append $problems "agate.yaml: console.host: Set it to 0.0.0.0, or no probe can reach the pods." -}}
    {{- end -}}
    {{- if ne (int ($console.port | default 7450)) (int $.Values.port) -}}
      {{- $problems = append $problems (printf "agate.yaml: console.port: It differs from the chart's port, %d. Make them the same." (int $.Values.port)) -}}
    {{- end -}}
    {{- if and $ingress.host $ingress.console (ne (urlParse (toString ($console.url | default "") | lower)).hostname $ingress.host) -}}
      {{- $problems = append $problems (printf "agate.yaml: console.url: Set it to https://%s, or the console refuses that host name." $ingress.host) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- if $problems -}}
  {{- fail (printf "Agate cannot be installed with these values:\n  %s" (join "\n  " $problems)) -}}
{{- end -}}
