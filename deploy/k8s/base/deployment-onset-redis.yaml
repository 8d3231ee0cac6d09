# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: onset-redis
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
      app.kubernetes.io/component: redis
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: onset
        app.kubernetes.io/instance: onset
        app.kubernetes.io/component: redis
      annotations:
        checksum/password: 6131143af0e73012b2858339967f2fcd00e4ad54f156334ffe3dd7cfc844bdaa
    spec:
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
        runAsGroup: 10001
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile:
          type: RuntimeDefault
      automountServiceAccountToken: false
      containers:
      - name: redis
        image: docker.io/library/redis:7.4.6-bookworm
        command:
        - redis-server
        args:
        - --requirepass
        - $(REDISCLI_AUTH)
        - --dir
        - /data
        - --save
        - ''
        - --appendonly
        - 'no'
        - --maxmemory
        - 256mb
        - --maxmemory-policy
        - volatile-lru
        env:
        - name: REDISCLI_AUTH
          valueFrom:
            secretKeyRef:
              name: onset
              key: redis_password
              optional: false
        ports:
        - name: redis
          containerPort: 6379
        readinessProbe:
          exec:
            command:
            - redis-cli
            - -e
            - ping
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          tcpSocket:
            port: redis
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        resources:
          limits:
            memory: 384Mi
          requests:
            cpu: 50m
            memory: 384Mi
        volumeMounts:
        - name: data
          mountPath: /data
      volumes:
      - name: data
        emptyDir: {}
