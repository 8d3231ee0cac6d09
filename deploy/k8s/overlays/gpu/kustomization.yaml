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
            gpus: 0.5
            languages:
            - en
            replicas:
              max: 1
              min: 1
            threads: 2
          zh:
            gpus: 0.5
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
      value: a93ceea70526340f3c5b68b88ee1e5799261ddffa30bcbf51ef0e4a46e30597c
    - op: replace
      path: /spec/template/spec/containers/0/image
      value: onset:0.1.0-gpu
    - op: add
      path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
      value: 1
    - op: add
      path: /spec/template/spec/tolerations
      value:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
    - op: add
      path: /spec/replicas
      value: 1
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    $patch: delete
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: onset
