# One GPU, shared by both languages. An upgrade needs a second GPU while it runs.
image:
  tag: 0.1.0-gpu
replicas: {min: 1, max: 1}
shards:
  en: {languages: [en], gpus: 0.5}
  zh: {languages: [zh], gpus: 0.5}
pod:
  resources:
    requests: {cpu: 6, memory: 12Gi}
    limits: {memory: 12Gi}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
