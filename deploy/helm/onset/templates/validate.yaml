{{- /* Checks that involve two or more values, which the schema cannot express. */ -}}
{{- $values := .Values -}}
{{- $kuberay := eq $values.topology "kuberay" -}}
{{- $ray := dig "ray" true $values.settings -}}
{{- $name := include "onset.name" . -}}

{{- if gt (len $name) 47 -}}
  {{- fail (printf "fullnameOverride: %s is over 47 characters. Give a shorter name." $name) -}}
{{- end -}}
{{- if gt (int $values.replicas.min) (int $values.replicas.max) -}}
  {{- fail "replicas.min is above replicas.max." -}}
{{- end -}}

{{- range $shardName, $shard := include "onset.shards" . | fromYaml -}}
  {{- $min := int $shard.replicas.min -}}
  {{- $max := int $shard.replicas.max -}}
  {{- $wrong := "" -}}
  {{- if gt $min $max -}}
    {{- $wrong = "replicas: min is above max." -}}
  {{- else if and (not $kuberay) (lt $min $max) -}}
    {{- $wrong = "replicas: a range needs topology kuberay. With pods, `replicas` scales whole pods." -}}
  {{- else if and (not $ray) (gt $min 1) -}}
    {{- $wrong = "replicas: more than one in a pod needs settings.ray." -}}
  {{- else if and (not $kuberay) $shard.pool -}}
    {{- $wrong = "pool needs topology kuberay." -}}
  {{- else if has $shard.pool (list "ingress" "head" "redis" "test") -}}
    {{- $wrong = printf "pool: the name %s is taken." $shard.pool -}}
  {{- else if and $kuberay (not (regexMatch "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" $shard.pool)) -}}
    {{- $wrong = printf "pool: %s must be lower-case letters, digits and hyphens." $shard.pool -}}
  {{- else if and (gt (float64 $shard.gpus) 1.0) (ne (float64 $shard.gpus) (floor $shard.gpus)) -}}
    {{- $wrong = "gpus: above 1, it must be a whole number." -}}
  {{- end -}}
  {{- with $wrong }}{{ fail (printf "shards.%s.%s" $shardName .) }}{{ end -}}
{{- end -}}

{{- range $upstream, $_ := $values.upstreams -}}
  {{- if not (hasKey $values.shards $upstream) }}{{ fail (printf "upstreams.%s: no shard has this name." $upstream) }}{{ end -}}
  {{- if (get $values.shards $upstream).url }}{{ fail (printf "shards.%s.url: the chart sets it, from upstreams." $upstream) }}{{ end -}}
  {{- if or (eq $upstream "redis") (and $kuberay (eq $upstream "ingress")) (gt (len (print $name $upstream)) 51) }}{{ fail (printf "upstreams.%s: the name is taken, or too long." $upstream) }}{{ end -}}
{{- end -}}

{{- if $kuberay -}}
  {{- $pools := include "onset.pools" . | fromYaml -}}
  {{- range $pool, $_ := $values.kuberay.pools -}}
    {{- if not (hasKey $pools $pool) }}{{ fail (printf "kuberay.pools.%s: no shard has this pool." $pool) }}{{ end -}}
  {{- end -}}
  {{- if not $ray }}{{ fail "settings.ray cannot be false with topology kuberay." }}{{ end -}}
  {{- if eq $values.redis.mode "none" }}{{ fail "redis.mode cannot be none with topology kuberay: the head keeps its state there." }}{{ end -}}
  {{- if contains "sentinel_password=" $values.redis.url }}{{ fail "redis.url: with topology kuberay, the sentinels must have the master's password, since Ray's head uses one for both." }}{{ end -}}
  {{- if dig "scaling" "ingress" "" $values.settings }}{{ fail "settings.scaling.ingress: with topology kuberay, set `replicas`." }}{{ end -}}
  {{- if ne $values.autoscaling.mode "cpu" }}{{ fail "autoscaling.mode is for topology pods. kuberay scales by settings.scaling." }}{{ end -}}
{{- else if and (eq $values.autoscaling.mode "keda") (not $values.autoscaling.prometheusUrl) -}}
  {{- fail "autoscaling.prometheusUrl is needed when autoscaling.mode is keda." -}}
{{- end -}}

{{- if and (not $kuberay) (dig "spec" "selector" "ray.io/cluster" "" (lookup "v1" "Service" .Release.Namespace $name)) -}}
  {{- fail "topology: this release runs on KubeRay. Uninstall it before you change to pods." -}}
{{- end -}}
{{- if ne (eq $values.redis.mode "external") (not (empty $values.redis.url)) -}}
  {{- fail "redis.url is needed when redis.mode is external, and only then." -}}
{{- end -}}
{{- if and $values.auth.existingSecret (or $values.auth.apiKeys $values.redis.password) -}}
  {{- fail "auth.existingSecret is set, so auth.apiKeys and redis.password belong in that Secret." -}}
{{- end -}}
{{- if and (not $values.auth.enabled) (or $values.auth.apiKeys $values.settings.named_keys) -}}
  {{- fail "auth.enabled is false, so auth.apiKeys and settings.named_keys would have no effect." -}}
{{- end -}}
{{- $uploads := dig "key_limits" "manage_voices" false $values.settings -}}
{{- range $values.settings.named_keys }}{{ $uploads = or $uploads (get (. | default dict) "manage_voices") }}{{ end -}}
{{- $inVolume := omit ($values.voices | default dict) "configMap" "secret" "projected" "image" -}}
{{- $inRedis := or (eq $values.redis.mode "external") (and (eq $values.redis.mode "bundled") $values.redis.persistence.enabled) -}}
{{- if and $uploads (not (or $inVolume $inRedis)) -}}
  {{- fail "manage_voices: uploaded voices need a place that lasts. Give `voices` a ReadWriteMany claim, or turn on redis.persistence." -}}
{{- end -}}
{{- if and $values.ingress.enabled (not $values.ingress.host) -}}
  {{- fail "ingress.host is needed when ingress.enabled is true." -}}
{{- end -}}
{{- if and $values.service.nodePort (eq $values.service.type "ClusterIP") -}}
  {{- fail "service.nodePort needs service.type NodePort or LoadBalancer." -}}
{{- end -}}
