# Start from values-cpu.yaml or values-gpu.yaml.

# Refuses a key that this file lacks, such as a misspelt one.
strict: false

# Build it from deploy/Dockerfile, and push it to your own registry.
image: orthoner:0.2.0
imagePullSecrets: []

# Any flag of `orthoner worker`, without its dashes in front. Never put a secret here.
settings:
  bootstrap: ""
  input: documents
  output: entities
  dead-letter: failed
  group: orthoner
  drain-timeout: 25

# Secrets that exist already.
secrets:
  # Its keys become variables, such as ORTHONER_SASL_PASSWORD.
  variables: ""
  # Its keys become files in /etc/orthoner/secrets, for settings such as tls-ca-file.
  files: ""

# A ConfigMap that exists already, and its keys for --names and --patterns. A change needs no restart.
lists:
  configMap: ""
  names: ""
  patterns: ""

# A PersistentVolumeClaim that exists already, with your own models in its folder `model_repo`. All
# pods see that as /own-models, and Triton loads a version that is added there without a restart.
ownModels:
  claimName: ""

# Of all pods. Give the name of one that exists, or have one created.
serviceAccount:
  create: false
  name: ""
  annotations: {}

worker:
  enabled: true
  replicas: 2
  # For each process. Multiply them if you set `processes`.
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {memory: 1536Mi}
  nodeSelector: {}
  tolerations: []
  # `serve` and `triton` take these too. Each is written as in a pod or a container.
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  podLabels: {}
  podAnnotations: {}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []

# `orthoner serve`, behind the Service RELEASE-serve on port 8080. It needs ORTHONER_TOKEN in
# `secrets.variables`, or the setting `token-file`, or the setting `allow-anonymous: true`.
serve:
  enabled: false
  replicas: 2
  # Added to `settings` above, and winning over them.
  settings: {}
  resources:
    requests: {cpu: "1", memory: 512Mi}
    limits: {memory: 1536Mi}
  nodeSelector: {}
  tolerations: []

# Scales the workers on the group's lag. KEDA must be installed.
keda:
  enabled: false
  minReplicas: 1
  maxReplicas: 12
  lagThreshold: 2000
  # A TriggerAuthentication of yours, for a secured cluster.
  authenticationRef: ""
  # The brokers as KEDA's own namespace sees them. Else settings.bootstrap, where a name without
  # dots is taken for a service in the release's namespace.
  bootstrap: ""
  # More keys for the Kafka trigger, such as {tls: enable, sasl: scram_sha512}.
  metadata: {}

# Without it, and without settings.triton, the workers run the network themselves.
triton:
  enabled: true
  image: nvcr.io/nvidia/tritonserver:26.06-py3
  replicas: 1
  # Stop if no GPU can be used, and do not go on with the CPU.
  requireGpu: false
  extraArgs: []
  resources:
    requests: {cpu: "2", memory: 4Gi}
    limits: {nvidia.com/gpu: 1, memory: 8Gi}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

# For the Prometheus Operator. The pods also carry prometheus.io annotations.
podMonitor:
  enabled: false
  # Those that your Prometheus selects by, such as {release: kube-prometheus-stack}.
  labels: {}

# The alerts of this release's workers. It needs podMonitor.
prometheusRule:
  enabled: false
  labels: {}
