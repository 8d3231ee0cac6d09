{{- define "onset.ingressAnnotations" -}}
{{- $timeout := int .Values.ingress.timeoutSeconds -}}
{{- $body := dig "limits" "body_bytes" 2097152 .Values.settings | int64 -}}
nginx.ingress.kubernetes.io/proxy-buffering: "off"
nginx.ingress.kubernetes.io/proxy-read-timeout: "{{ $timeout }}"
nginx.ingress.kubernetes.io/proxy-send-timeout: "{{ $timeout }}"
nginx.ingress.kubernetes.io/proxy-body-size: "{{ $body }}"
nginx.org/proxy-buffering: "false"
nginx.org/proxy-read-timeout: {{ $timeout }}s
nginx.org/proxy-send-timeout: {{ $timeout }}s
nginx.org/client-max-body-size: "{{ $body }}"
nginx.org/websocket-services: {{ include "onset.name" . }}
{{- end -}}

{{- if .Values.ingress.enabled }}
{{- $ingress := .Values.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
  annotations:
    {{- mergeOverwrite (include "onset.ingressAnnotations" . | fromYaml) $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range $ingress.paths }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "onset.name" $ }}
                port: {name: serve}
          {{- end }}
{{- end }}
