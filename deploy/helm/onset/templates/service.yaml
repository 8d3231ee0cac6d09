{{- define "onset.service" -}}
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  ports:
    - name: serve
      port: {{ .Values.service.port }}
      targetPort: serve
      {{- with .Values.service.nodePort }}
      nodePort: {{ . }}
      {{- end }}
{{- end -}}

{{- /*
KubeRay would make this Service if it were missing, but would ignore later changes to it. It only
needs to set the selector, which it moves from one Ray cluster to the next.
*/ -}}
{{- if not (include "onset.serviceIsKubeRays" .) }}
apiVersion: v1
kind: Service
{{ include "onset.service" . }}
  {{- if eq .Values.topology "pods" }}
  selector:
    {{- include "onset.componentSelector" (list . "server") | nindent 4 }}
  {{- end }}
{{- end }}
{{- if eq .Values.topology "kuberay" }}
---
# For the upgrade gate, and for `kubectl port-forward`: KubeRay's selector matches shards' pods too.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "onset.ingressService" . }}
  labels:
    {{- include "onset.labels" . | nindent 4 }}
spec:
  clusterIP: None
  ports:
    - {name: serve, port: 8000}
  selector:
    {{- include "onset.componentSelector" (list . "ingress") | nindent 4 }}
{{- end }}
