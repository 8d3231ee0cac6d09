# docs/kubernetes.md explains the whole. values.schema.json rejects what does not belong here.

# pods: a Deployment whose every pod has the ingress and all the shards. Runs on any cluster.
# kuberay: a RayService in which each shard scales by itself. Needs the KubeRay operator.
topology: pods

# Names the Service and everything else. By default the release's name, with "-onset" if it lacks it.
fullnameOverride: ""

image:
  # Where `make push` put it.
  repository: onset
  # By default the chart's appVersion. The GPU image's tag ends in -gpu.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# As in the settings file. Empty means `zh` for Chinese, and `en` for the rest but Japanese.
#   en: {languages: [en], replicas: {min: 1, max: 8}, gpus: 0.5, pool: gpu}
# With `pods`, `replicas` is a fixed count in each pod. The pod asks for as many GPUs as its
# replicas' shares add up to, and they divide its CPU request unless `threads` is set.
shards: {}

# Model servers to start beside Onset, each named for the shard that gets its pods as `url`.
# examples/qwen.yaml shows the keys. `storage` keeps /cache on a claim of that size, and
# `securityContext` replaces that of `pod`.
upstreams: {}

# The rest of the settings file, such as admission, cache, key_limits and origins.
# `ray: false` runs each pod as one process, which starts sooner and needs less than half the memory.
settings: {}

# Rendered into the cache at start: texts, or mappings as in a YAML prompts file.
prompts: []

# Words and how to say them, as in a YAML lexicon. Quote a word such as "no".
lexicon: {}

# How many pods callers connect to: every pod with `pods`, and the ingress workers with `kuberay`.
# Go from a fixed count to a range at a quiet time: Kubernetes falls to one pod until the new
# autoscaler's first turn.
replicas:
  min: 2
  max: 8

# For `pods`, unless replicas.min equals replicas.max. `kuberay` scales by settings.scaling.
autoscaling:
  # cpu: an HPA on CPU use. Needs only metrics-server, but cannot see a GPU or a queue.
  # load: an HPA on onset_peak_load. Needs prometheus-adapter, with ops/prometheus/adapter.yaml.
  # keda: the same figure through KEDA. Needs prometheusUrl.
  mode: cpu
  # Percent of the CPU request.
  targetCpu: 50
  # The share of its time that a pod's busiest replica should need. It refuses callers at 0.85.
  targetLoad: 0.6
  # How long load must stay low before a pod is removed.
  downDelaySeconds: 300
  prometheusUrl: ""

# How long responses in flight may take once a pod is told to stop. Every grace period follows
# from it. It must cover the making of your longest response, or an upgrade will cut that short.
drainSeconds: 30

# A pod that has not spoken its warm-up in this time is restarted.
startupSeconds: 600

auth:
  # If false, anyone who can reach the Service can use it.
  enabled: true
  # By default one is made at install, and kept through upgrades.
  apiKeys: []
  # Use this Secret, and make none. Needed wherever the chart is rendered without a cluster, as by
  # Argo CD. Its keys: api_keys (with commas), redis_password, auth_token (Ray's, for kuberay),
  # and key_NAME for each of settings.named_keys.
  existingSecret: ""

redis:
  # bundled: one small Redis. external: yours, at `url`. none: each pod caches and limits by itself.
  mode: bundled
  # Such as rediss://user@host:6379/0, with no password in it.
  url: ""
  # For `bundled`, one is made by default.
  password: ""
  image: docker.io/library/redis:7.4.6-bookworm
  # Cached prompts make room for each other within this. Keep it well under the memory limit.
  maxmemory: 256mb
  resources:
    requests: {cpu: 50m, memory: 384Mi}
    limits: {memory: 384Mi}
  persistence:
    # Turn it on for `kuberay`, whose head keeps its state here. Otherwise losing Redis costs
    # only speed.
    enabled: false
    size: 2Gi
    storageClass: ""

# The one definition of a pod. With `kuberay`, each kind of pod can override any of it, below.
pod:
  # No CPU limit: throttling stops the model for a part of every 100 ms, which listeners hear.
  resources:
    requests: {cpu: 4, memory: 5Gi}
    limits: {memory: 5Gi}
  # What a shard's `gpus` are asked for as.
  gpuResource: nvidia.com/gpu
  # A claim that keeps the compiled graphs and TensorRT engines, which each pod otherwise makes anew.
  # All pods mount it, so it must be ReadWriteMany.
  cacheClaim: ""
  # Pods are spread over these node labels where they can be.
  spread: [kubernetes.io/hostname, topology.kubernetes.io/zone]
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  runtimeClassName: ""
  labels: {}
  annotations: {}
  # Such as OTEL_EXPORTER_OTLP_ENDPOINT.
  env: []
  volumes: []
  volumeMounts: []
  # On OpenShift, which assigns the IDs, set the three to null.
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}

kuberay:
  head:
    resources:
      requests: {cpu: 1, memory: 3Gi}
      limits: {memory: 3Gi}
  ingress:
    resources:
      requests: {cpu: 1, memory: 2Gi}
      limits: {memory: 2Gi}
  # For every pool of shards.
  worker:
    # Replicas in one pod. They divide its CPU request, and it asks for the GPUs that they need.
    slots: 1
    resources:
      requests: {cpu: 2, memory: 3Gi}
      limits: {memory: 3Gi}
  # Overrides of `worker`, by pool. A shard that names no pool has one of its own name.
  pools: {}

service:
  type: ClusterIP
  port: 8000
  # 0 lets Kubernetes choose.
  nodePort: 0
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  # /metrics and /docs need no key, and so are left out. Add /mcp for MCP. The studio needs /,
  # which exposes those two as well.
  paths: [/v1, /api]
  # A socket that is silent for this long is closed.
  timeoutSeconds: 3600
  # Added to those that turn buffering off and set the timeouts for the two nginx controllers.
  annotations: {}

disruptionBudget:
  enabled: true

networkPolicy:
  # Closes Redis and Ray's ports to everything outside the release, but for the operator.
  enabled: true
  # Peers that may reach the API and the metrics. Empty means all. Include Prometheus.
  clients: []
  operator:
    - namespaceSelector: {}
      podSelector:
        matchLabels: {app.kubernetes.io/component: kuberay-operator}
  # If true, pods reach only each other, DNS and `egress`. List an external Redis, a trace
  # collector and, for kuberay's autoscaler, the API server.
  restrictEgress: false
  egress: []

monitoring:
  # A PodMonitor and a PrometheusRule. Needs the Prometheus operator.
  enabled: false
  # Those that your Prometheus selects by, such as `release: kube-prometheus-stack`.
  labels: {}
  interval: 15s
  # Where ops/runbooks is published. Alerts link to their page under it.
  runbookUrl: ops/runbooks
  # A ConfigMap for Grafana's sidecar.
  dashboards: false
