# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
- persistentvolumeclaim-onset-redis.yaml
- poddisruptionbudget-onset-gpu.yaml
- poddisruptionbudget-onset-ingress.yaml
- rayservice-onset.yaml
- service-onset-ingress.yaml
patches:
- target:
    kind: ConfigMap
    name: onset
  patch: |
    - op: replace
      path: /data/onset.yaml
      value: |-
        admission:
          spare_replicas: 1
        drain:
          delay_s: 5
          file: /tmp/drain
          limit_s: 30
        ray: true
        redis_url: redis://onset-redis:6379/0
        scaling:
          ingress:
            max: 8
            min: 2
        shards:
          en:
            gpus: 0.5
            languages:
            - en
            pool: gpu
            replicas:
              max: 8
              min: 2
            threads: 3
          zh:
            gpus: 0.5
            languages:
            - zh
            pool: gpu
            replicas:
              max: 4
              min: 2
            threads: 3
- target:
    kind: Deployment
    name: onset
  patch: |
    $patch: delete
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: onset
- target:
    kind: Deployment
    name: onset-redis
  patch: |
    - op: replace
      path: /spec/template/spec/containers/0/args/7
      value: 'yes'
    - op: remove
      path: /spec/template/spec/volumes/0/emptyDir
    - op: add
      path: /spec/template/spec/volumes/0/persistentVolumeClaim
      value:
        claimName: onset-redis
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    $patch: delete
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: onset
- target:
    kind: NetworkPolicy
    name: onset
  patch: |
    - op: replace
      path: /spec/ingress
      value:
      - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/instance: onset
              app.kubernetes.io/part-of: onset
      - ports:
        - port: 8000
        - port: 8001
      - ports:
        - port: 8000
        - port: 8265
        from:
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              app.kubernetes.io/component: kuberay-operator
- target:
    kind: PodDisruptionBudget
    name: onset-server
  patch: |
    $patch: delete
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: onset-server
- target:
    kind: Service
    name: onset
  patch: |
    - op: remove
      path: /spec/selector
