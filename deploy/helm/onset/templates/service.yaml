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

{{- /* With kuberay the operator creates this Service, and moves it from one cluster to the next. */ -}}
{{- if eq .Values.topology "pods" }}
apiVersion: v1
kind: Service
{{ include "onset.service" . }}
  selector:
    {{- include "onset.componentSelector" (list . "server") | nindent 4 }}
{{- end }}
