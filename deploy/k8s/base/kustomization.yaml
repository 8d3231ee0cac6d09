# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- configmap-onset.yaml
- deployment-onset.yaml
- deployment-onset-redis.yaml
- horizontalpodautoscaler-onset.yaml
- networkpolicy-onset.yaml
- poddisruptionbudget-onset-server.yaml
- service-onset.yaml
- service-onset-redis.yaml
