# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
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
        ray: false
        redis_url: redis://onset-redis:6379/0
        shards:
          en:
            gpus: 0
            languages:
            - en
            - es
            - fr
            - hi
            - it
            - pt
            replicas:
              max: 1
              min: 1
            threads: 2
          zh:
            gpus: 0
            languages:
            - zh
            replicas:
              max: 1
              min: 1
            threads: 2
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: 8e1d6d0fca62d1c01262fded768c4b6c17bae16eb2f9031e3a6888196c2bd59b
    - op: replace
      path: /spec/template/spec/containers/0/resources/limits/memory
      value: 3Gi
    - op: replace
      path: /spec/template/spec/containers/0/resources/requests/cpu
      value: 2
    - op: replace
      path: /spec/template/spec/containers/0/resources/requests/memory
      value: 3Gi
