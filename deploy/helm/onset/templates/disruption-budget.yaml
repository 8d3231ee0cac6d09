{{- if .Values.disruptionBudget.enabled }}
{{- $budgets := dict }}
{{- if eq .Values.topology "pods" }}
  {{- $_ := set $budgets "server" "maxUnavailable: 1" }}
{{- else }}
  {{- /* For pods that no Deployment owns, Kubernetes accepts only minAvailable. */}}
  {{- range $name, $group := include "onset.workerGroups" . | fromYaml }}
    {{- with sub $group.min 1 }}{{ $_ := set $budgets $name (print "minAvailable: " .) }}{{ end }}
  {{- end }}
{{- end }}
{{- range $component, $budget := $budgets }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "onset.name" $ }}-{{ $component }}
  labels:
    {{- include "onset.labels" $ | nindent 4 }}
spec:
  {{ $budget }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "onset.componentSelector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
