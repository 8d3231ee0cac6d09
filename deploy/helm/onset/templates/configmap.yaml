apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
data:
  onset.yaml: |-
    {{- include "onset.settings" . | nindent 4 }}
  {{- with .Values.prompts }}
  prompts.yaml: {{ toYaml . | quote }}
  {{- end }}
  {{- with .Values.lexicon }}
  lexicon.yaml: {{ toYaml . | quote }}
  {{- end }}
