# VibeVoice-Realtime on two GPUs, for two listeners at once. Its makers publish no image, so each
# pod installs one commit on the base image that they name.
shards:
  en: {languages: [en]}
  vibevoice:
    engine: vibevoice
    languages: [en]
    options: {cfg: 1.5, steps: 5}
    fallback: [am_michael]
# One Onset pod only: each pod would admit listeners as if it had both upstreams to itself.
replicas: {min: 1, max: 1}
upstreams:
  vibevoice:
    image: nvcr.io/nvidia/pytorch:24.07-py3
    replicas: 2
    command:
      - sh
      - -ec
      - |
        git clone https://github.com/microsoft/VibeVoice /tmp/VibeVoice && cd /tmp/VibeVoice
        git checkout e73d1e17c3754f046352014856a922f8208fb5d3
        pip install --editable '.[streamingtts]'
        exec python demo/vibevoice_realtime_demo.py --port 3000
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
