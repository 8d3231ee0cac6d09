{{- define "onset.name" -}}
{{- $release := .Release.Name -}}
{{- .Values.fullnameOverride | default (contains "onset" $release | ternary $release (print $release "-onset")) -}}
{{- end -}}

{{- define "onset.secret" -}}
{{- .Values.auth.existingSecret | default (include "onset.name" .) -}}
{{- end -}}

{{/* With kuberay, the headless Service of the ingress pods that are ready, in any Ray cluster. */}}
{{- define "onset.ingressService" -}}
{{- include "onset.name" . }}-ingress
{{- end -}}

{{/* Not empty if KubeRay made the release's Service, as it did for chart 0.1.0. Helm refuses to manage that. */}}
{{- define "onset.serviceIsKubeRays" -}}
{{- $service := lookup "v1" "Service" .Release.Namespace (include "onset.name" .) -}}
{{- $byKubeRay := dig "metadata" "labels" "ray.io/originated-from-crd" "" $service -}}
{{- if and $byKubeRay (not (dig "metadata" "annotations" "meta.helm.sh/release-name" "" $service)) }}true{{ end -}}
{{- end -}}

{{/* The `job` label that the Prometheus operator gives to the PodMonitor's targets. */}}
{{- define "onset.job" -}}
{{- .Release.Namespace }}/{{ include "onset.name" . -}}
{{- end -}}

{{- define "onset.image" -}}
{{- .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion -}}
{{- end -}}

{{/* Leaves out app.kubernetes.io/name, because KubeRay's Services select on KubeRay's value for it. */}}
{{- define "onset.selector" -}}
app.kubernetes.io/part-of: onset
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes a list of the root context and a component's name. */}}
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
