# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: onset-redis
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 2Gi
