# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
- podmonitor-onset.yaml
- prometheusrule-onset.yaml
patches:
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    - op: replace
      path: /spec/metrics/0/type
      value: Pods
    - op: remove
      path: /spec/metrics/0/resource
    - op: add
      path: /spec/metrics/0/pods
      value:
        metric:
          name: onset_peak_load
        target:
          type: AverageValue
          averageValue: 600m
