{{- $name := include "agate.name" . }}
{{- range $role := list "gateway" "worker" }}
{{- $own := get $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  labels:
    {{- include "agate.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  replicas: {{ $own.replicas }}
  # A standby gateway is ready, so a new pod need not wait for the lease of the one that it replaces.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      {{- include "agate.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "agate.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with $own.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        {{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString $.Values.port) }}
        {{- merge dict $own.podAnnotations $scrape | toYaml | nindent 8 }}
    spec:
      # A worker hands its turns over within 7 seconds, and a gateway first waits 5. The rest is for closing connections.
      terminationGracePeriodSeconds: 30
      # The pod's pause process then reaps what MCP servers and commands leave behind.
      shareProcessNamespace: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- if $own.sandbox }}
      # Kubernetes unmasks /proc only in a pod that has a user namespace.
      hostUsers: false
      {{- end }}
      securityContext:
        runAsNonRoot: true
        # The image's user, `node`.
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick $own "serviceAccountName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "agate.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      containers:
        - name: {{ $role }}
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [{{ $role }}]
          workingDir: /config
          envFrom:
            {{- range list $.Values.secrets.shared (get $.Values.secrets $role) | compact }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
          env:
            {{- range $key, $value := merge dict $own.env (dict "AGATE_DATA_DIR" "/data" "HOME" "/tmp") }}
            - { name: {{ quote $key }}, value: {{ quote $value }} }
            {{- end }}
          ports:
            - { name: http, containerPort: {{ $.Values.port }} }
          # The port opens once the database is migrated, which may take ten minutes before the pod is restarted.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # It gives Postgres and the queue 3 seconds.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          {{- if eq $role "gateway" }}
          # SIGTERM closes the port at once, so it must wait until the Service has stopped sending requests here.
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] }
          {{- end }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            {{- if $own.sandbox }}
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
            procMount: Unmasked
            {{- else }}
            seccompProfile: { type: RuntimeDefault }
            {{- end }}
          resources: {{ toJson $own.resources }}
          volumeMounts:
            # The whole folder, since a file that is mounted with subPath never changes.
            - { name: config, mountPath: /config, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- range $own.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            {{- with $.Values.config }}
            name: {{ .existingConfigMap | default $name | quote }}
            {{- if .items }}
            items: {{ toJson .items }}
            {{- else if .files }}
            items:
              - { key: agate.yaml, path: agate.yaml }
              {{- range $path, $_ := .files }}
              - { key: {{ include "agate.fileKey" $path }}, path: {{ quote $path }} }
              {{- end }}
            {{- end }}
            {{- end }}
        - name: data
          {{- if eq $role "worker" }}
          persistentVolumeClaim: { claimName: {{ $.Values.data.existingClaim | default (printf "%s-data" $name) | quote }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- range $own.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
