{{/* Configuration derived from the values. Each template returns YAML, to be read back with fromYaml. */}}

{{/* Every upstream that the chart starts, with its defaults filled in. */}}
{{- define "onset.upstreams" -}}
{{- $upstreams := dict -}}
{{- range $name, $given := .Values.upstreams -}}
  {{- $_ := set $upstreams $name (merge (deepCopy $given) (dict "replicas" 1 "scheme" "http")) -}}
{{- end -}}
{{- toYaml $upstreams -}}
{{- end -}}

{{/* Every shard, with its defaults filled in. */}}
{{- define "onset.shards" -}}
{{- $default := dict "en" (dict "languages" (list "en" "es" "fr" "hi" "it" "pt")) "zh" (dict "languages" (list "zh")) -}}
{{- $shards := deepCopy (.Values.shards | default $default) -}}
{{- range $name, $shard := $shards -}}
  {{- $given := $shard.replicas | default 1 -}}
  {{- $given = kindIs "map" $given | ternary $given (dict "min" $given) -}}
  {{- $min := $given.min | default 1 | int -}}
  {{- $_ := set $shard "replicas" (dict "min" $min "max" ($given.max | default $min | int)) -}}
  {{- $_ = set $shard "gpus" ($shard.gpus | default 0) -}}
  {{- with get (include "onset.upstreams" $ | fromYaml) $name -}}
    {{- $upstream := . -}}
    {{- $set := print (include "onset.name" $) "-" $name -}}
    {{- $_ = set $shard "url" list -}}
    {{- range until (int .replicas) -}}
      {{- $url := printf "%s://%s-%d.%s:%d" $upstream.scheme $set . $set (int $upstream.port) -}}
      {{- $_ = set $shard "url" (append $shard.url $url) -}}
    {{- end -}}
  {{- end -}}
  {{- if eq $.Values.topology "kuberay" -}}
    {{- $_ = set $shard "pool" ($shard.pool | default $name) -}}
  {{- end -}}
{{- end -}}
{{- toYaml $shards -}}
{{- end -}}

{{/*
`pod`, for KubeRay's pods that ask for no GPU. If others do, `pod.runtimeClassName` is the GPUs'
runtime, which nodes without a GPU lack.
*/}}
{{- define "onset.podWithoutGpu" -}}
{{- $pod := .Values.pod -}}
{{- range .Values.shards }}{{ if .gpus }}{{ $pod = omit $pod "runtimeClassName" }}{{ end }}{{ end -}}
{{- toYaml $pod -}}
{{- end -}}

{{/*
The kinds of pod that hold shards: one named "server" for `pods`, or one for each pool. Each is
`pod` with its overrides, plus `slots` (replicas in a pod), `gpus`, and the pool's `min` and `max`.
*/}}
{{- define "onset.pools" -}}
{{- $pools := dict -}}
{{- $shards := include "onset.shards" . | fromYaml -}}
{{- range $shard := $shards -}}
  {{- if eq $.Values.topology "pods" -}}
    {{- $pool := $pools.server | default (deepCopy $.Values.pod) -}}
    {{- /* An upstream replica runs no model, and takes no share of the cores. */ -}}
    {{- $_ := set $pool "slots" (add $pool.slots (empty $shard.url | ternary $shard.replicas.min 0)) -}}
    {{- $_ = set $pool "gpus" (addf $pool.gpus (mulf $shard.gpus $shard.replicas.min)) -}}
    {{- $_ = set $pools "server" $pool -}}
  {{- else -}}
    {{- $own := get $.Values.kuberay.pools $shard.pool | default dict | deepCopy -}}
    {{- $pod := include "onset.podWithoutGpu" $ | fromYaml -}}
    {{- range $shards }}{{ if and .gpus (eq .pool $shard.pool) }}{{ $pod = deepCopy $.Values.pod }}{{ end }}{{ end -}}
    {{- $new := mergeOverwrite $pod (deepCopy $.Values.kuberay.worker) $own -}}
    {{- $pool := get $pools $shard.pool | default $new -}}
    {{- $_ := set $pool "gpus" (maxf $pool.gpus (mulf $shard.gpus $pool.slots)) -}}
    {{- $_ = set $pool "min" (add $pool.min $shard.replicas.min) -}}
    {{- $_ = set $pool "max" (add $pool.max $shard.replicas.max) -}}
    {{- $_ = set $pools $shard.pool $pool -}}
  {{- end -}}
{{- end -}}
{{- toYaml $pools -}}
{{- end -}}

{{/* KubeRay's worker groups. Each has its `pod` values, and its `min` and `max` number of pods. */}}
{{- define "onset.workerGroups" -}}
{{- $pod := mergeOverwrite (include "onset.podWithoutGpu" . | fromYaml) (deepCopy .Values.kuberay.ingress) (dict "slots" 1) -}}
{{- $groups := dict "ingress" (merge (dict "pod" $pod) .Values.replicas) -}}
{{- range $name, $pool := include "onset.pools" . | fromYaml -}}
  {{- $bounds := dict "min" (divf $pool.min $pool.slots | ceil) "max" (divf $pool.max $pool.slots | ceil) -}}
  {{- $_ := set $groups $name (set $bounds "pod" $pool) -}}
{{- end -}}
{{- toYaml $groups -}}
{{- end -}}

{{- define "onset.drain" -}}
{{- $delay := dig "drain" "delay_s" 5 .Values.settings -}}
delay_s: {{ $delay }}
limit_s: {{ .Values.drainSeconds }}
{{/* The extra 30 s are for sending the last bytes, and for Ray to stop. */ -}}
grace_s: {{ addf $delay .Values.drainSeconds 30 | ceil }}
{{/* A shard's worker keeps serving while its replacement starts, and only then drains. */ -}}
move_s: {{ mul 2 .Values.drainSeconds | add 60 }}
{{/* The head has no responses to finish, and its state is in Redis. */ -}}
head_s: 10
{{- end -}}

{{- define "onset.redisUrl" -}}
{{- if eq .Values.redis.mode "bundled" -}}
redis://{{ include "onset.name" . }}-redis:6379/0
{{- else if eq .Values.redis.mode "external" -}}
{{ .Values.redis.url }}
{{- end -}}
{{- end -}}

{{/* The parts of the Redis URL that Ray's head needs. Of several sentinels, it can use only one. */}}
{{- define "onset.redis" -}}
{{- $url := regexReplaceAll "^([^/]*//[^/,?]*),[^/?]*" (include "onset.redisUrl" .) "${1}" | urlParse -}}
{{- $authorities := regexFind "(^|&)ssl_ca_certs=[^&]+" $url.query | splitList "=" | last -}}
address: {{ quote $url.host }}
host: {{ quote $url.hostname }}
user: {{ quote $url.userinfo }}
tls: {{ hasPrefix "rediss" $url.scheme }}
authorities: {{ replace "%2F" "/" $authorities | default "/etc/ssl/certs/ca-certificates.crt" | quote }}
{{- end -}}

{{/* The server's settings file. */}}
{{- define "onset.settings" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- $ray := dig "ray" true $settings -}}
{{- $shards := include "onset.shards" . | fromYaml -}}
{{- $pools := include "onset.pools" . | fromYaml -}}
{{- range $shard := $shards -}}
  {{- $pool := get $pools ($shard.pool | default "server") -}}
  {{- $cpu := dig "resources" "requests" "cpu" 1 $pool | toString -}}
  {{- $cores := divf (trimSuffix "m" $cpu) (hasSuffix "m" $cpu | ternary 1000 1) -}}
  {{- $share := divf $cores ($ray | ternary $pool.slots 1 | max 1) | floor | max 1 -}}
  {{- $_ := set $shard "threads" ($shard.threads | default $settings.threads | default $share) -}}
{{- end -}}
{{- $drain := pick (include "onset.drain" . | fromYaml) "delay_s" "limit_s" -}}
{{- $_ := set $drain "file" "/tmp/drain" -}}
{{- $derived := dict "ray" $ray "shards" $shards "drain" $drain -}}
{{- with include "onset.redisUrl" . }}{{ $_ = set $derived "redis_url" . }}{{ end -}}
{{- if .Values.prompts }}{{ $_ = set $derived "cache" (dict "prompts" "/etc/onset/prompts.yaml") }}{{ end -}}
{{- if .Values.lexicon }}{{ $_ = set $derived "lexicon" "/etc/onset/lexicon.yaml" }}{{ end -}}
{{- if eq .Values.topology "kuberay" }}{{ $_ = set $derived "scaling" (dict "ingress" .Values.replicas) }}{{ end -}}
{{- mergeOverwrite $settings $derived | toYaml -}}
{{- end -}}

{{/* The settings that a pod reads only as it starts. It reloads the others while it runs. */}}
{{- define "onset.startupSettings" -}}
{{- $settings := omit (include "onset.settings" . | fromYaml) "named_keys" "key_limits" "aliases" "lexicon" -}}
{{- set $settings "cache" (omit ($settings.cache | default dict) "prompts") | toYaml -}}
{{- end -}}
