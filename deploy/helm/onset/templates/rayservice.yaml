{{- if eq .Values.topology "kuberay" }}
{{- $objectStore := dict "object-store-memory" "104857600" }}
{{- $drain := include "onset.drain" . | fromYaml }}
apiVersion: ray.io/v1
kind: RayService
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
  annotations:
    # KubeRay's job that clears a deleted cluster from Redis cannot start after an uninstall, since
    # its Secret has gone. By default KubeRay would wait 300 s for it.
    ray.io/gcs-ft-deletion-timeout: {{ add $drain.head_s 50 | quote }}
spec:
  excludeHeadPodFromServeSvc: true
  # During an upgrade, the old cluster keeps its shards until its responses have finished.
  rayClusterDeletionDelaySeconds: {{ $drain.grace_s }}
  serveService:
    {{- include "onset.service" . | nindent 4 }}
  serveConfigV2: |
    proxy_location: EveryNode
    http_options: {host: 0.0.0.0, port: 8000}
    logging_config: {enable_access_log: false, log_level: WARNING}
    applications:
      - name: onset
        route_prefix: /
        import_path: serve_app.servers.ray_cluster:application
      - name: upgrade-gate
        route_prefix: null
        import_path: serve_app.servers.upgrade_gate:application
        args: {service: {{ include "onset.ingressService" . }}, pods: {{ .Values.replicas.min }}}
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token, secretName: {{ include "onset.secret" . }}}
    gcsFaultToleranceOptions:
      {{- $redis := include "onset.redis" . | fromYaml }}
      redisAddress: {{ print ($redis.tls | ternary "rediss://" "") $redis.address | quote }}
      {{- with $redis.user }}
      redisUsername: {value: {{ quote . }}}
      {{- end }}
      redisPassword:
        {{- include "onset.redisPassword" . | nindent 8 }}
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      {{- include "onset.lockedDown" . | nindent 6 }}
      env:
        {{- include "onset.env" (list "" dict list) | nindent 8 }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
    headGroupSpec:
      rayStartParams:
        {{- merge (dict "num-cpus" "0") $objectStore | toYaml | nindent 8 }}
      template:
        {{- $pod := mergeOverwrite (include "onset.podWithoutGpu" . | fromYaml) (deepCopy .Values.kuberay.head) }}
        {{- include "onset.pod" (dict "root" . "pod" $pod "role" "head" "component" "head") | nindent 8 }}
    workerGroupSpecs:
      {{- range $name, $group := include "onset.workerGroups" . | fromYaml }}
      - groupName: {{ quote $name }}
        replicas: {{ $group.min }}
        minReplicas: {{ $group.min }}
        # One spare worker, to receive the replicas of a worker that is shutting down.
        maxReplicas: {{ add1 $group.max }}
        rayStartParams:
          {{- $slots := dict (print "pool-" $name) $group.pod.slots | toJson | squote }}
          {{- merge (dict "resources" $slots) $objectStore | toYaml | nindent 10 }}
        template:
          {{- $role := eq $name "ingress" | ternary "ingress" "shard" }}
          {{- include "onset.pod" (dict "root" $ "pod" $group.pod "role" $role "component" $name) | nindent 10 }}
      {{- end }}
{{- end }}
