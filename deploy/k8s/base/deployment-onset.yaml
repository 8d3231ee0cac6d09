# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: onset
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  progressDeadlineSeconds: 900
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/instance: onset
        app.kubernetes.io/part-of: onset
      annotations:
        checksum/settings: e3e9aaaa820378c06bc43e0e8b1ae26aebad79c6e6ede83f94d48017532e76f9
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
      terminationGracePeriodSeconds: 65
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/part-of: onset
            app.kubernetes.io/instance: onset
            app.kubernetes.io/component: server
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/part-of: onset
            app.kubernetes.io/instance: onset
            app.kubernetes.io/component: server
      containers:
      - name: onset
        command:
        - onset
        - serve
        image: onset:0.1.0
        imagePullPolicy: IfNotPresent
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        resources:
          limits:
            memory: 5Gi
          requests:
            cpu: 4
            memory: 5Gi
        env:
        - name: ONSET_CONFIG
          value: /etc/onset/onset.yaml
        - name: ONSET_API_KEYS
          valueFrom:
            secretKeyRef:
              name: onset
              key: api_keys
        - name: ONSET_REDIS_PASSWORD
          valueFrom:
            secretKeyRef:
              name: onset
              key: redis_password
              optional: false
        volumeMounts:
        - name: settings
          mountPath: /etc/onset
          readOnly: true
        - name: cache
          mountPath: /var/cache/onset
        - name: tmp
          mountPath: /tmp
        - name: shm
          mountPath: /dev/shm
        ports:
        - name: serve
          containerPort: 8000
        startupProbe:
          httpGet:
            path: /health/ready
            port: serve
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /health/ready
            port: serve
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 2
        livenessProbe:
          httpGet:
            path: /health/live
            port: serve
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - -c
              - touch /tmp/drain; while [ -e /tmp/drain ]; do sleep 0.2; done
      volumes:
      - name: settings
        configMap:
          name: onset
      - name: cache
        emptyDir: {}
      - name: tmp
        emptyDir: {}
      - name: shm
        emptyDir:
          medium: Memory
