# VibeVoice-Realtime on two GPUs, for two listeners at once. Its makers publish no image, so build
# one, push it, and name it below:
#   docker build --tag registry.example.com/vibevoice:e73d1e1 deploy/vibevoice
shards:
  en: {languages: [en]}
  vibevoice:
    engine: vibevoice
    languages: [en]
    options: {cfg: 1.5, steps: 5}
    fallback: [am_michael]
replicas: {min: 2, max: 2}
upstreams:
  vibevoice:
    image: registry.example.com/vibevoice:e73d1e1
    replicas: 2
    command: [python, demo/vibevoice_realtime_demo.py, --port, "3000"]
    port: 3000
    env:
      - {name: HF_HOME, value: /cache}
    storage: 10Gi
    resources:
      limits: {memory: 16Gi, nvidia.com/gpu: 1}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    # The image runs as root.
    securityContext: {seccompProfile: {type: RuntimeDefault}}
