{{- if not .Values.auth.existingSecret }}
{{- $values := dict "auth_token" "" }}
{{- if .Values.auth.enabled }}{{ $_ := set $values "api_keys" (join "," .Values.auth.apiKeys) }}{{ end }}
{{- if or .Values.redis.password (eq .Values.redis.mode "bundled") }}{{ $_ := set $values "redis_password" .Values.redis.password }}{{ end }}
{{- range $name, $_ := .Values.settings.named_keys }}{{ $_ = set $values (print "key_" $name) "" }}{{ end }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "onset.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
data:
  {{- range $key, $value := $values }}
  {{ $key }}: {{ b64enc $value | default (get $kept $key) | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
