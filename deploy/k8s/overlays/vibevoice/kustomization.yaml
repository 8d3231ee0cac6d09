# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
- service-onset-vibevoice.yaml
- statefulset-onset-vibevoice.yaml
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
          vibevoice:
            engine: vibevoice
            fallback:
            - am_michael
            gpus: 0
            languages:
            - en
            options:
              cfg: 1.5
              steps: 5
            replicas:
              max: 1
              min: 1
            threads: 4
            url:
            - http://onset-vibevoice-0.onset-vibevoice:3000
            - http://onset-vibevoice-1.onset-vibevoice:3000
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: 245e03de2d011862eabdae176107cf0cce0a3e18d97ce75f2f480a7c34ec741a
    - op: add
      path: /spec/replicas
      value: 2
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    $patch: delete
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: onset
