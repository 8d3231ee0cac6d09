# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: v1
kind: Service
metadata:
  name: onset-ingress
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  clusterIP: None
  ports:
  - name: serve
    port: 8000
  selector:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/component: ingress
