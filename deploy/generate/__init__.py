"""Generates the chart's values schema, the dashboards and deploy/k8s."""
