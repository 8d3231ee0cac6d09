# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: v1
kind: ConfigMap
metadata:
  name: onset
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
data:
  onset.yaml: |-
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
