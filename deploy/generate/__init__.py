"""The files that follow from others: the values schema, the dashboards and deploy/k8s."""
