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
            threads: 2
          piper:
            engine: piper
            gpus: 0
            languages:
            - de
            - nl
            replicas:
              max: 1
              min: 1
            threads: 2
            voices:
            - de_DE-thorsten-medium
            - nl_NL-pim-medium
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: 4c2cc1ce46ecedd2f061069ad8764a1900ee60a67ca265a19393390764bd1c23
