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
            concurrency: 8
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
      value: 1fae71d1df7e928db7fed8475b144343815a5f63989e8f5e64b93eef6cba13c3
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
