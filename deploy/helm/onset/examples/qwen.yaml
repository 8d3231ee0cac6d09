# Qwen3-TTS on vLLM-Omni, on one GPU. While it is down, Kokoro handles its English requests.
shards:
  en: {languages: [en]}
  qwen:
    engine: vllm-omni
    languages: [en, de, ko]
    voices: [ryan, sohee]
    # Listeners at once, from all of Onset's pods together. vLLM-Omni accepts 64.
    concurrency: 32
    fallback: [am_michael]
replicas: {min: 2, max: 4}
upstreams:
  qwen:
    image: docker.io/vllm/vllm-omni:v0.30.0
    command: [vllm, serve, Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice, --omni, --port, "8091"]
    port: 8091
    env:
      - {name: HF_HOME, value: /cache}
      - {name: VLLM_NO_USAGE_STATS, value: "1"}
    storage: 20Gi
    resources:
      limits: {memory: 24Gi, nvidia.com/gpu: 1}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    # The image runs as root.
    securityContext: {seccompProfile: {type: RuntimeDefault}}
