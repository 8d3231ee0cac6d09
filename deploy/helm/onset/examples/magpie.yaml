# Magpie on a NIM, on one GPU. It needs an NVIDIA AI Enterprise licence, and two Secrets:
#   kubectl create secret generic ngc --from-literal=api_key=$NGC_API_KEY
#   kubectl create secret docker-registry nvcr --docker-server=nvcr.io \
#     --docker-username='$oauthtoken' --docker-password=$NGC_API_KEY
# Its first start can take 30 minutes. Meanwhile Kokoro handles its English requests.
image:
  pullSecrets: [nvcr]
shards:
  en: {languages: [en]}
  magpie:
    engine: magpie
    languages: [en, de, vi]
    # The batch size below, which all of Onset's pods share.
    concurrency: 32
    fallback: [af_heart]
replicas: {min: 2, max: 4}
upstreams:
  magpie:
    image: nvcr.io/nim/nvidia/magpie-tts-multilingual:1.10.0
    scheme: grpc
    port: 50051
    env:
      - {name: NIM_GRPC_API_PORT, value: "50051"}
      - {name: NIM_HTTP_API_PORT, value: "9000"}
      - {name: NIM_TAGS_SELECTOR, value: "name=magpie-tts-multilingual,batch_size=32"}
      - {name: NIM_CACHE_PATH, value: /cache}
      - name: NGC_API_KEY
        valueFrom:
          secretKeyRef: {name: ngc, key: api_key}
    storage: 50Gi
    resources:
      limits: {memory: 32Gi, nvidia.com/gpu: 1}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    # The image chooses its own user.
    securityContext: {fsGroup: 1000, seccompProfile: {type: RuntimeDefault}}
