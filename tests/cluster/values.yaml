# Small enough for a node with two cores.
image: {repository: localhost/onset, tag: test, pullPolicy: Never}
replicas: {min: 1, max: 1}
prompts: ["Please hold."]
service: {type: NodePort}
drainSeconds: 90
redis:
  image: localhost/redis:test
settings:
  # Pods that are starting take the cores from those that speak. Callers wait for that to pass.
  admission: {wait_s: 100}
pod: &small
  resources:
    requests: {cpu: 100m, memory: 500Mi}
kuberay: {head: *small, ingress: *small, worker: *small}
