# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    app.kubernetes.io/instance: onset
    app.kubernetes.io/managed-by: kustomize
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/version: 0.1.0
  name: onset
spec:
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
  podMetricsEndpoints:
  - port: serve
    interval: 15s
