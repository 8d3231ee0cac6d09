{{- $monitoring := .Values.monitoring }}
{{- $metadata := include "onset.metadata" . | fromYaml }}
{{- $_ := merge $metadata.labels $monitoring.labels }}
{{- if $monitoring.enabled }}
# This selects pods and not a Service, so that a pod which is starting or draining is scraped too.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "onset.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: {{ eq .Values.topology "pods" | ternary "serve" "status" }}
      interval: {{ $monitoring.interval }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- toYaml $metadata | nindent 2 }}
spec:
  {{- $rules := .Files.Get "files/alerts.yaml" }}
  {{- $rules = replace `job="onset"` (printf `job="%s"` (include "onset.job" .)) $rules }}
  {{- $rules = replace "ops/runbooks" (trimSuffix "/" $monitoring.runbookUrl) $rules }}
  {{- fromYaml $rules | toYaml | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboards }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "onset.name" . }}-dashboards
  labels:
    {{- merge (dict "grafana_dashboard" "1") $metadata.labels | toYaml | nindent 4 }}
data:
  {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
