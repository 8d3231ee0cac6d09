{{/*
The template of every Onset pod. Takes `root`, `pod` (the values of that name, with any overrides),
`component`, and `role`: server, or KubeRay's head, ingress or shard.
*/}}
{{- define "onset.pod" -}}
{{- $root := .root -}}
{{- $pod := .pod -}}
{{- $drain := include "onset.drain" $root | fromYaml -}}
{{- $selector := include "onset.componentSelector" (list $root .component) -}}
{{- $takesCalls := has .role (list "server" "ingress") -}}
metadata:
  labels:
    {{- merge (fromYaml $selector) $pod.labels | toYaml | nindent 4 }}
  annotations:
    {{- $inputs := list (include "onset.settings" $root) $root.Values.prompts $root.Values.lexicon $root.Values.auth $root.Values.redis.password }}
    checksum/settings: {{ toJson $inputs | sha256sum }}
    {{- if ne .role "server" }}
    ray.io/overwrite-container-cmd: "true"
    {{- end }}
    {{- with $pod.annotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- include "onset.podBasics" (list $root $pod) | nindent 2 }}
  {{- /* Only Ray's autoscaler, in the head's pod, calls the Kubernetes API. */}}
  automountServiceAccountToken: {{ eq .role "head" }}
  terminationGracePeriodSeconds: {{ add $drain.grace_s (eq .role "shard" | ternary $drain.move_s 0) }}
  {{- range $key := list "affinity" "priorityClassName" "runtimeClassName" }}
  {{- with get $pod $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with $pod.spread }}
  topologySpreadConstraints:
    {{- range . }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- $selector | nindent 10 }}
    {{- end }}
  {{- end }}
  {{- if $pod.gpus }}
  {{- /* TensorRT's engine must be built on the pod's own GPU, which outlasts the start-up probe. */}}
  initContainers:
    - name: build
      command: [sh, -c, onset build || echo The build failed. The server will try without it.]
      {{- include "onset.container" . | nindent 6 }}
  {{- end }}
  containers:
    - name: onset
      command: [onset, {{ eq .role "server" | ternary "serve" "node" }}]
      {{- include "onset.container" . | nindent 6 }}
      ports:
        {{- /* The Service and the PodMonitor find their pods by these names. */}}
        {{- if $takesCalls }}
        - {name: serve, containerPort: 8000}
        {{- end }}
        {{- if ne .role "server" }}
        - {name: status, containerPort: 8001}
        {{- end }}
        {{- if eq .role "head" }}
        - {name: gcs-server, containerPort: 6379}
        - {name: dashboard, containerPort: 8265}
        {{- end }}
      {{- include "onset.probes" . | trim | nindent 6 }}
      {{- if $takesCalls }}
      lifecycle:
        preStop:
          exec:
            command: [sh, -c, "touch /tmp/drain; while [ -e /tmp/drain ]; do sleep 0.2; done"]
      {{- end }}
  volumes:
    - name: settings
      configMap: {name: {{ include "onset.name" $root }}}
    - name: cache
      {{- if $pod.cacheClaim }}
      persistentVolumeClaim: {claimName: {{ quote $pod.cacheClaim }}}
      {{- else }}
      emptyDir: {}
      {{- end }}
    - name: tmp
      emptyDir: {}
    - name: shm
      emptyDir: {medium: Memory}
    {{- with $pod.volumes }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end -}}

{{/* The fields that a pod's containers share. Takes the same arguments as onset.pod. */}}
{{- define "onset.container" -}}
{{- $root := .root -}}
{{- $pod := .pod -}}
{{- $drain := include "onset.drain" $root | fromYaml -}}
image: {{ include "onset.image" $root }}
imagePullPolicy: {{ $root.Values.image.pullPolicy }}
{{ include "onset.lockedDown" . }}
{{- $resources := deepCopy $pod.resources }}
{{- with $pod.gpus }}
{{- $_ := mergeOverwrite $resources (dict "limits" (dict $pod.gpuResource (ceil .))) }}
{{- end }}
resources:
  {{- toYaml $resources | nindent 2 }}
env:
  - {name: ONSET_CONFIG, value: /etc/onset/onset.yaml}
  {{- include "onset.secretEnv" $root | trim | nindent 2 }}
  {{- if ne .role "server" }}
  - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
    value: {{ get (dict "head" 0 "ingress" 10 "shard" $drain.move_s) .role | quote }}
  {{- /* Keeps a proxy that Serve is stopping alive until the Service no longer routes to it. */}}
  - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
    value: {{ addf $drain.delay_s 5 | quote }}
  {{- end }}
  {{- with $pod.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  - {name: settings, mountPath: /etc/onset, readOnly: true}
  - {name: cache, mountPath: /var/cache/onset}
  - {name: tmp, mountPath: /tmp}
  - {name: shm, mountPath: /dev/shm}
  {{- with $pod.volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "onset.probes" -}}
{{- if has .role (list "server" "ingress") }}
startupProbe:
  httpGet: {path: /health/ready, port: serve}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: {{ divf .root.Values.startupSeconds 2 | ceil }}
{{- end }}
{{- /* This is Ray's own health check. Once started, an ingress stays ready even if a shard is down. */}}
{{- $ray := "path: /api/healthz, port: 52365" }}
{{- $ready := dict "server" "path: /health/ready, port: serve" "ingress" "path: /-/healthz, port: serve" "shard" "path: /health/ready, port: status" "head" $ray }}
readinessProbe:
  httpGet: { {{- get $ready .role -}} }
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 2
livenessProbe:
  httpGet: { {{- eq .role "server" | ternary "path: /health/live, port: serve" $ray -}} }
  periodSeconds: 10
  timeoutSeconds: 5
  {{- /* A Ray worker waits ten minutes for a lost head, and must not be killed sooner. */}}
  failureThreshold: {{ eq .role "server" | ternary 6 60 }}
{{- end -}}

{{- define "onset.secretEnv" -}}
{{- $keys := dict -}}
{{- if .Values.auth.enabled }}{{ $_ := set $keys "ONSET_API_KEYS" "api_keys" }}{{ end -}}
{{- range $name, $_ := .Values.settings.named_keys -}}
  {{- $_ = set $keys (printf "ONSET_NAMED_KEYS__%s__KEY" (upper $name)) (print "key_" $name) -}}
{{- end -}}
{{- range $variable, $key := $keys }}
- name: {{ $variable }}
  valueFrom:
    secretKeyRef: {name: {{ include "onset.secret" $ }}, key: {{ $key }}}
{{- end }}
{{- if ne .Values.redis.mode "none" }}
- name: ONSET_REDIS_PASSWORD
  {{- include "onset.redisPassword" . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "onset.redisPassword" -}}
valueFrom:
  secretKeyRef: {name: {{ include "onset.secret" . }}, key: redis_password, optional: {{ eq .Values.redis.mode "external" }}}
{{- end -}}

{{/* Fields for every pod of the release. Takes the root context and the pod's scheduling values. */}}
{{- define "onset.podBasics" -}}
{{- $root := first . -}}
{{- $pod := last . -}}
enableServiceLinks: false
securityContext:
  {{- $pod.securityContext | default $root.Values.pod.securityContext | toYaml | nindent 2 }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" }}
{{- with get $pod $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "onset.lockedDown" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}
