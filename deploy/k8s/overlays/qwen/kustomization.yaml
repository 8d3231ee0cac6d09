# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
- service-onset-qwen.yaml
- statefulset-onset-qwen.yaml
patches:
- target:
    kind: ConfigMap
    name: onset
  patch: |
    - op: replace
      path: /data/onset.yaml
      value: |-
        drain:
          delay_s: 5
          file: /tmp/drain
          limit_s: 30
        ray: true
        redis_url: redis://onset-redis:6379/0
        shards:
          en:
            gpus: 0
            languages:
            - en
            replicas:
              max: 1
              min: 1
            threads: 4
          qwen:
            concurrency: 32
            engine: vllm-omni
            fallback:
            - am_michael
            gpus: 0
            languages:
            - en
            - de
            - ko
            replicas:
              max: 1
              min: 1
            threads: 4
            url:
            - http://onset-qwen-0.onset-qwen:8091
            voices:
            - ryan
            - sohee
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: fcae8d40df536aad612803595d0ca419778081eeed20e7f0350df906211e7fac
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    - op: replace
      path: /spec/maxReplicas
      value: 4
