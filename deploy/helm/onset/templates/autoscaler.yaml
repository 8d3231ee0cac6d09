{{- $scaling := .Values.autoscaling }}
{{- if and (eq .Values.topology "pods") (lt (int .Values.replicas.min) (int .Values.replicas.max)) }}
{{- $behavior := dict "scaleDown" (dict "stabilizationWindowSeconds" $scaling.downDelaySeconds) }}
{{- if eq $scaling.mode "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ include "onset.name" . }}}
  minReplicaCount: {{ .Values.replicas.min }}
  maxReplicaCount: {{ .Values.replicas.max }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{ toJson $behavior }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ quote $scaling.prometheusUrl }}
        query: sum(avg_over_time(onset_peak_load{job="{{ include "onset.job" . }}"}[1m]))
        threshold: {{ quote $scaling.targetLoad }}
{{- else }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "onset.name" . }}}
  minReplicas: {{ .Values.replicas.min }}
  maxReplicas: {{ .Values.replicas.max }}
  behavior: {{ toJson $behavior }}
  metrics:
    {{- if eq $scaling.mode "cpu" }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.targetCpu }}}
    {{- else }}
    - type: Pods
      pods:
        metric: {name: onset_peak_load}
        target: {type: AverageValue, averageValue: {{ mulf $scaling.targetLoad 1000 | ceil }}m}
    {{- end }}
{{- end }}
{{- end }}
