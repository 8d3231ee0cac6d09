{{- if eq .Values.redis.mode "bundled" }}
{{- $redis := .Values.redis }}
{{- $name := print (include "onset.name" .) "-redis" }}
{{- $selector := include "onset.componentSelector" (list . "redis") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    {{- include "onset.labels" . | nindent 4 }}
spec:
  ports:
    - {name: redis, port: 6379}
  selector:
    {{- $selector | nindent 4 }}
{{- if $redis.persistence.enabled }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels:
    {{- include "onset.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $redis.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $redis.persistence.size }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels:
    {{- include "onset.labels" . | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- $selector | nindent 8 }}
      annotations:
        checksum/password: {{ list $redis.password .Values.auth.existingSecret | toJson | sha256sum }}
    spec:
      {{- include "onset.podBasics" (list . dict) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ $redis.image }}
          command: [redis-server]
          # Only keys that expire are evicted, so cached prompts never push out Ray's state.
          args: [--requirepass, $(REDISCLI_AUTH), --dir, /data, --save, "",
                 --appendonly, {{ $redis.persistence.enabled | ternary "yes" "no" | quote }},
                 --maxmemory, {{ quote $redis.maxmemory }}, --maxmemory-policy, volatile-lru]
          env:
            - name: REDISCLI_AUTH
              {{- include "onset.redisPassword" . | nindent 14 }}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [redis-cli, -e, ping]
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
          {{- include "onset.lockedDown" . | nindent 10 }}
          resources:
            {{- toYaml $redis.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          {{- if $redis.persistence.enabled }}
          persistentVolumeClaim: {claimName: {{ $name }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
{{- end }}
