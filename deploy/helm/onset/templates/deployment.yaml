{{- if eq .Values.topology "pods" }}
{{- $pod := (include "onset.pools" . | fromYaml).server }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
spec:
  {{- if eq (int .Values.replicas.min) (int .Values.replicas.max) }}
  replicas: {{ .Values.replicas.min }}
  {{- end }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds (empty $pod.gpus | ternary 300 1800) }}
  strategy:
    # A new pod is warm before an old one leaves, so capacity never falls.
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "onset.componentSelector" (list . "server") | nindent 6 }}
  template:
    {{- include "onset.pod" (dict "root" . "pod" $pod "role" "server" "component" "server") | nindent 4 }}
{{- end }}
