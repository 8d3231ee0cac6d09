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
        checksum/settings: 4130c3f3695a46ea902cbcd4270cd22e378393acc93ca79fec7ee549a6ba0289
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
        - name: NVIDIA_VISIBLE_DEVICES
          value: void
        - name: ONSET_CONFIG
          value: /etc/onset/onset.yaml
        - name: ONSET_KEYS_DIR
          value: /etc/onset-keys
        - name: ONSET_REDIS_PASSWORD
          valueFrom:
            secretKeyRef:
              key: redis_password
              name: onset
              optional: false
        volumeMounts:
        - name: settings
          mountPath: /etc/onset
          readOnly: true
        - name: onset-keys
          mountPath: /etc/onset-keys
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
      - name: onset-keys
        secret:
          secretName: onset
      - name: cache
        emptyDir: {}
      - name: tmp
        emptyDir: {}
      - name: shm
        emptyDir:
          medium: Memory
