"""The Helm chart and Kubernetes manifests. Nothing here is part of the wheel."""
