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
    {{- /* KubeRay ignores a change of tolerations, so this makes one start a new cluster. */}}
    {{- $inputs := list (include "onset.startupSettings" $root) $root.Values.redis.password $pod.tolerations }}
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
  {{- $grace := dict "head" $drain.head_s "shard" (add $drain.grace_s $drain.move_s) }}
  terminationGracePeriodSeconds: {{ get $grace .role | default $drain.grace_s }}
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
    {{- if include "onset.checksKeys" . }}
    {{- /* A list of `items` would be part of the pod, so each new key would need new pods. */}}
    - name: onset-keys
      secret: {secretName: {{ include "onset.secret" $root }}}
    {{- end }}
    {{- if include "onset.readsVoices" . }}
    - {{ merge (dict "name" "onset-voices") $root.Values.voices | toJson }}
    {{- end }}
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
  {{- include "onset.env" (list (include "onset.variables" .) $resources $pod.env) | nindent 2 }}
volumeMounts:
  - {name: settings, mountPath: /etc/onset, readOnly: true}
  {{- if include "onset.checksKeys" . }}
  - {name: onset-keys, mountPath: /etc/onset-keys, readOnly: true}
  {{- end }}
  {{- if include "onset.readsVoices" . }}
  - {name: onset-voices, mountPath: /var/lib/onset-voices}
  {{- end }}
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

{{/* Not empty for a pod that reads the API keys, and so mounts them. Takes the same arguments as onset.pod. */}}
{{- define "onset.checksKeys" -}}
{{- if and .root.Values.auth.enabled (has .role (list "server" "ingress")) }}true{{ end -}}
{{- end -}}

{{/*
Not empty for a pod that mounts the voices. The head checks the aliases against them, and a shard
gets a voice with each sentence. Takes the same arguments as onset.pod.
*/}}
{{- define "onset.readsVoices" -}}
{{- if and .root.Values.voices (ne .role "shard") }}true{{ end -}}
{{- end -}}

{{/* The chart's environment variables, by name. Takes the same arguments as onset.pod. */}}
{{- define "onset.variables" -}}
{{- $drain := include "onset.drain" .root | fromYaml -}}
{{- $redis := include "onset.redis" .root | fromYaml -}}
ONSET_CONFIG: {value: /etc/onset/onset.yaml}
{{- if .root.Values.auth.enabled }}
{{- /* Not in the settings file, so that no edit or rollback of that can turn the keys off. */}}
ONSET_KEYS_DIR: {value: /etc/onset-keys}
{{- end }}
{{- if include "onset.readsVoices" . }}
ONSET_VOICES_DIR: {value: /var/lib/onset-voices}
{{- end }}
{{- if ne .root.Values.redis.mode "none" }}
ONSET_REDIS_PASSWORD:
  {{- include "onset.redisPassword" .root | nindent 2 }}
{{- end }}
{{- if ne .role "server" }}
RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S:
  value: {{ get (dict "head" 0 "ingress" 10 "shard" $drain.move_s) .role | quote }}
{{- /* Keeps a proxy that Serve is stopping alive until the Service no longer routes to it. */}}
RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S: {value: {{ addf $drain.delay_s 5 | quote }}}
{{- end }}
{{- if and (eq .role "head") $redis.tls }}
RAY_REDIS_CA_CERT: {value: {{ quote $redis.authorities }}}
RAY_REDIS_SERVER_NAME: {value: {{ quote $redis.host }}}
{{- end }}
{{- end -}}

{{/*
A container's `env`. Takes a list of the chart's variables as YAML, the container's resources, and
the `env` from the values, whose entries replace the chart's.
*/}}
{{- define "onset.env" -}}
{{- $variables := first . | fromYaml -}}
{{- $resources := index . 1 | default dict -}}
{{- $given := last . | default list -}}
{{- $devices := $resources.limits | default dict | keys | join " " | contains "/" | or $resources.claims -}}
{{- if not $devices -}}
  {{- /* NVIDIA's images set this to `all`, which shows every card to a container that asked for none. */ -}}
  {{- $_ := set $variables "NVIDIA_VISIBLE_DEVICES" (dict "value" "void") -}}
{{- end -}}
{{- range $given }}{{ $_ := unset $variables .name }}{{ end -}}
{{- $env := list -}}
{{- range $name, $source := $variables }}{{ $env = append $env (set $source "name" $name) }}{{ end -}}
{{- concat $env $given | default list | toYaml -}}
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
