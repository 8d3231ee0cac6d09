# Two to six GPUs under KubeRay. Each holds two replicas, of whichever language needs them.
topology: kuberay
image:
  tag: 0.1.0-gpu
shards:
  en: {languages: [en], replicas: {min: 2, max: 8}, gpus: 0.5, pool: gpu}
  zh: {languages: [zh], replicas: {min: 2, max: 4}, gpus: 0.5, pool: gpu}
settings:
  admission: {spare_replicas: 1}
kuberay:
  pools:
    gpu:
      slots: 2
      resources:
        requests: {cpu: 6, memory: 12Gi}
        limits: {memory: 12Gi}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
redis:
  persistence: {enabled: true}
