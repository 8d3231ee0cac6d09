# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: onset
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/instance: onset
      app.kubernetes.io/part-of: onset
  policyTypes:
  - Ingress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/instance: onset
          app.kubernetes.io/part-of: onset
  - ports:
    - port: 8000
    - port: 8001
