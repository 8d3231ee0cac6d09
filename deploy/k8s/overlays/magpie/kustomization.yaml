# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
- service-onset-magpie.yaml
- statefulset-onset-magpie.yaml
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
          magpie:
            concurrency: 32
            engine: magpie
            fallback:
            - af_heart
            gpus: 0
            languages:
            - en
            - de
            - vi
            replicas:
              max: 1
              min: 1
            threads: 4
            url:
            - grpc://onset-magpie-0.onset-magpie:50051
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: 54534ba4089fc1d7ea51d2cc84b42019b19f409d9fe4528b0ad16f0670fbf732
    - op: add
      path: /spec/template/spec/imagePullSecrets
      value:
      - name: nvcr
- target:
    kind: Deployment
    name: onset-redis
  patch: |
    - op: add
      path: /spec/template/spec/imagePullSecrets
      value:
      - name: nvcr
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    - op: replace
      path: /spec/maxReplicas
      value: 4
