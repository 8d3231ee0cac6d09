{{- /* A StatefulSet gives each pod a stable name, so that Onset can health-check and load each one. */}}
{{- range $shard, $upstream := include "onset.upstreams" . | fromYaml }}
{{- $name := print (include "onset.name" $) "-" $shard }}
{{- $selector := include "onset.componentSelector" (list $ (print "upstream-" $shard)) }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- include "onset.labels" $ | nindent 4 }}
spec:
  clusterIP: None
  # Onset's own test synthesis decides whether a pod gets work.
  publishNotReadyAddresses: true
  ports:
    - {name: upstream, port: {{ $upstream.port }}}
  selector:
    {{- $selector | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels:
    {{- include "onset.labels" $ | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ $upstream.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
    spec:
      {{- include "onset.podBasics" (list $ $upstream) | nindent 6 }}
      automountServiceAccountToken: false
      {{- with $upstream.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      containers:
        - name: upstream
          {{- pick $upstream "image" "command" "args" "resources" | toYaml | nindent 10 }}
          env:
            {{- include "onset.env" (list "" $upstream.resources $upstream.env) | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          ports:
            - {name: upstream, containerPort: {{ $upstream.port }}}
          readinessProbe:
            tcpSocket: {port: upstream}
            periodSeconds: 5
          volumeMounts:
            - {name: cache, mountPath: /cache}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: shm
          emptyDir: {medium: Memory}
        {{- if not $upstream.storage }}
        - name: cache
          emptyDir: {}
        {{- end }}
  {{- with $upstream.storage }}
  volumeClaimTemplates:
    - metadata: {name: cache}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ . }}}
  {{- end }}
{{- end }}
