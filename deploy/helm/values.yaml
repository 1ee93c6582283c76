# docs/kubernetes.md shows a whole installation.

image:
  # Required. Build Agate's Dockerfile, and push the image to a registry of yours.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# The names of Secrets that exist already. Each key of a Secret becomes a variable.
secrets:
  # Required. Messenger tokens, which only gateways get.
  gateway: ""
  # Model keys, and what else only workers need. Required, unless worker.serviceAccountName signs in to a cloud.
  worker: ""
  # Required. DATABASE_URL, and what else both need: REDIS_URL, AGATE_TOKEN_KEY, and the secrets of webhooks and sign-ins.
  shared: ""

# The folder /config. Give either agateYaml or existingConfigMap.
config:
  # The text of agate.yaml. It is text because Helm would round a long id that it read as a number.
  agateYaml: ""
  # The text of each file beside it, by path, such as AGENT.md or skills/refunds/SKILL.md.
  files: {}
  # A ConfigMap of yours that has the key agate.yaml. Each key becomes a file.
  existingConfigMap: ""
  # For files in folders, list every key of that ConfigMap with its path: [{ key: agate.yaml, path: agate.yaml }, ...].
  items: []

# console.port of agate.yaml.
port: 7450

gateway:
  # One is active for each bot, and the others stand by. All serve the console and webhooks.
  replicas: 2
  # How many pods the draining of nodes may take away at once.
  maxUnavailable: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
  serviceAccountName: ""
  # Variables that are no secret, such as HTTPS_PROXY, by name.
  env: {}
  # These go into the pod as they are.
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  replicas: 2
  maxUnavailable: 1
  # Lets run_bash start its sandbox, and weakens the pod's own isolation. See docs/kubernetes.md.
  sandbox: false
  resources:
    requests: { cpu: 250m, memory: 512Mi }
  serviceAccountName: ""
  env: {}
  volumes: []
  volumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# The folder /data, which all workers share. It holds uploads and workspaces.
data:
  # A PersistentVolumeClaim of yours. Without one the chart makes a claim, which `helm uninstall` keeps.
  existingClaim: ""
  # The cluster's default class, if empty.
  storageClassName: ""
  # ReadWriteOnce works only while all workers are on one node.
  accessMode: ReadWriteMany
  size: 10Gi

ingress:
  # There is an Ingress once this is set.
  host: ""
  # With false, only /hooks is reached from outside.
  console: true
  className: ""
  # The Secret that holds the host's certificate. Leave it empty if TLS ends before the Ingress.
  tlsSecret: ""
  annotations: {}
