{{- if eq .Values.topology "kuberay" }}
{{- $objectStore := dict "object-store-memory" "104857600" }}
apiVersion: ray.io/v1
kind: RayService
metadata:
  {{- include "onset.metadata" . | nindent 2 }}
spec:
  excludeHeadPodFromServeSvc: true
  # During an upgrade, the old cluster keeps its shards until its responses have finished.
  rayClusterDeletionDelaySeconds: {{ (include "onset.drain" . | fromYaml).grace_s }}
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
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token, secretName: {{ include "onset.secret" . }}}
    gcsFaultToleranceOptions:
      {{- $redis := include "onset.redisUrl" . | urlParse }}
      redisAddress: {{ eq $redis.scheme "rediss" | ternary "rediss://" "" }}{{ $redis.host }}
      {{- with $redis.userinfo }}
      redisUsername: {value: {{ quote . }}}
      {{- end }}
      redisPassword:
        {{- include "onset.redisPassword" . | nindent 8 }}
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      {{- include "onset.lockedDown" . | nindent 6 }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
    headGroupSpec:
      rayStartParams:
        {{- merge (dict "num-cpus" "0") $objectStore | toYaml | nindent 8 }}
      template:
        {{- $pod := mergeOverwrite (deepCopy .Values.pod) (deepCopy .Values.kuberay.head) }}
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
