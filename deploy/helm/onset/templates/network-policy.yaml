{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $release := dict "podSelector" (dict "matchLabels" (include "onset.selector" . | fromYaml)) }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
spec:
  {{- toYaml $release | nindent 2 }}
  policyTypes: [Ingress{{ if $policy.restrictEgress }}, Egress{{ end }}]
  ingress:
    - from: [{{ toJson $release }}]
    - ports: [{port: 8000}, {port: 8001}]
      {{- with $policy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- if and (eq .Values.topology "kuberay") $policy.operator }}
    - ports: [{port: 8000}, {port: 8265}]
      from: {{ toJson $policy.operator }}
    {{- end }}
  {{- if $policy.restrictEgress }}
  egress:
    - to: [{{ toJson $release }}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- with $policy.egress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- end }}
{{- end }}
