# CPU nodes. One process in each pod, so that both languages share one model and all its cores.
settings:
  ray: false
pod:
  resources:
    requests: {cpu: 2, memory: 3Gi}
    limits: {memory: 3Gi}
