# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: v1
kind: Service
metadata:
  name: onset-qwen
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  ports:
  - name: upstream
    port: 8091
  selector:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/component: upstream-qwen
