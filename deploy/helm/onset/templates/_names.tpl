{{- define "onset.name" -}}
{{- $release := .Release.Name -}}
{{- .Values.fullnameOverride | default (contains "onset" $release | ternary $release (print $release "-onset")) -}}
{{- end -}}

{{- define "onset.secret" -}}
{{- .Values.auth.existingSecret | default (include "onset.name" .) -}}
{{- end -}}

{{/* The `job` label that the Prometheus operator gives to the PodMonitor's targets. */}}
{{- define "onset.job" -}}
{{- .Release.Namespace }}/{{ include "onset.name" . -}}
{{- end -}}

{{- define "onset.image" -}}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion -}}
{{- end -}}

{{/* Not app.kubernetes.io/name: KubeRay's own Services select on its value for that. */}}
{{- define "onset.selector" -}}
app.kubernetes.io/part-of: onset
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "onset.componentSelector" -}}
{{ include "onset.selector" (first .) }}
app.kubernetes.io/component: {{ last . | quote }}
{{- end -}}

{{- define "onset.labels" -}}
{{ include "onset.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "onset.metadata" -}}
name: {{ include "onset.name" . }}
labels:
  {{- include "onset.labels" . | nindent 2 }}
{{- end -}}
