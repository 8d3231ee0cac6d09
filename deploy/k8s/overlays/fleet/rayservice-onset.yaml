# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: onset
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
  annotations:
    ray.io/gcs-ft-deletion-timeout: '60'
spec:
  excludeHeadPodFromServeSvc: true
  rayClusterDeletionDelaySeconds: 65
  serveService:
    metadata:
      name: onset
      labels:
        app.kubernetes.io/part-of: onset
        app.kubernetes.io/instance: onset
        app.kubernetes.io/version: 0.1.0
        app.kubernetes.io/managed-by: kustomize
    spec:
      type: ClusterIP
      ports:
      - name: serve
        port: 8000
        targetPort: serve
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
        args: {service: onset-ingress, pods: 2}
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions:
      mode: token
      secretName: onset
    gcsFaultToleranceOptions:
      redisAddress: onset-redis:6379
      redisPassword:
        valueFrom:
          secretKeyRef:
            name: onset
            key: redis_password
            optional: false
    enableInTreeAutoscaling: true
    autoscalerOptions:
      version: v2
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop:
          - ALL
      env:
      - name: NVIDIA_VISIBLE_DEVICES
        value: void
      volumeMounts:
      - name: tmp
        mountPath: /tmp
    headGroupSpec:
      rayStartParams:
        num-cpus: '0'
        object-store-memory: '104857600'
      template:
        metadata:
          labels:
            app.kubernetes.io/component: head
            app.kubernetes.io/instance: onset
            app.kubernetes.io/part-of: onset
          annotations:
            checksum/settings: 424afb55ad6d69e77089b8450f61aa9084cfac9b9c9b32f9860b1c8bc37dab5e
            ray.io/overwrite-container-cmd: 'true'
        spec:
          enableServiceLinks: false
          securityContext:
            fsGroup: 10001
            runAsGroup: 10001
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile:
              type: RuntimeDefault
          automountServiceAccountToken: true
          terminationGracePeriodSeconds: 10
          topologySpreadConstraints:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/part-of: onset
                app.kubernetes.io/instance: onset
                app.kubernetes.io/component: head
          - topologyKey: topology.kubernetes.io/zone
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/part-of: onset
                app.kubernetes.io/instance: onset
                app.kubernetes.io/component: head
          containers:
          - name: onset
            command:
            - onset
            - node
            image: onset:0.1.0-gpu
            imagePullPolicy: IfNotPresent
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            resources:
              limits:
                memory: 3Gi
              requests:
                cpu: 1
                memory: 3Gi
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
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '0'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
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
            - name: status
              containerPort: 8001
            - name: gcs-server
              containerPort: 6379
            - name: dashboard
              containerPort: 8265
            readinessProbe:
              httpGet:
                path: /api/healthz
                port: 52365
              periodSeconds: 2
              timeoutSeconds: 5
              failureThreshold: 2
            livenessProbe:
              httpGet:
                path: /api/healthz
                port: 52365
              periodSeconds: 10
              timeoutSeconds: 5
              failureThreshold: 60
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
    workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 2
      maxReplicas: 7
      rayStartParams:
        object-store-memory: '104857600'
        resources: '''{"pool-gpu":2}'''
      template:
        metadata:
          labels:
            app.kubernetes.io/component: gpu
            app.kubernetes.io/instance: onset
            app.kubernetes.io/part-of: onset
          annotations:
            checksum/settings: 28bc3cad13f1ad9731e517fb03b22084ac558247ea0ed52409f953ff2ec41f1d
            ray.io/overwrite-container-cmd: 'true'
        spec:
          enableServiceLinks: false
          securityContext:
            fsGroup: 10001
            runAsGroup: 10001
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile:
              type: RuntimeDefault
          tolerations:
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 185
          topologySpreadConstraints:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/part-of: onset
                app.kubernetes.io/instance: onset
                app.kubernetes.io/component: gpu
          - topologyKey: topology.kubernetes.io/zone
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/part-of: onset
                app.kubernetes.io/instance: onset
                app.kubernetes.io/component: gpu
          initContainers:
          - name: build
            command:
            - sh
            - -c
            - onset build || echo The build failed. The server will try without it.
            image: onset:0.1.0-gpu
            imagePullPolicy: IfNotPresent
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            resources:
              limits:
                memory: 12Gi
                nvidia.com/gpu: 1
              requests:
                cpu: 6
                memory: 12Gi
            env:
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
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '120'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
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
          containers:
          - name: onset
            command:
            - onset
            - node
            image: onset:0.1.0-gpu
            imagePullPolicy: IfNotPresent
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            resources:
              limits:
                memory: 12Gi
                nvidia.com/gpu: 1
              requests:
                cpu: 6
                memory: 12Gi
            env:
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
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '120'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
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
            - name: status
              containerPort: 8001
            readinessProbe:
              httpGet:
                path: /health/ready
                port: status
              periodSeconds: 2
              timeoutSeconds: 5
              failureThreshold: 2
            livenessProbe:
              httpGet:
                path: /api/healthz
                port: 52365
              periodSeconds: 10
              timeoutSeconds: 5
              failureThreshold: 60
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
    - groupName: ingress
      replicas: 2
      minReplicas: 2
      maxReplicas: 9
      rayStartParams:
        object-store-memory: '104857600'
        resources: '''{"pool-ingress":1}'''
      template:
        metadata:
          labels:
            app.kubernetes.io/component: ingress
            app.kubernetes.io/instance: onset
            app.kubernetes.io/part-of: onset
          annotations:
            checksum/settings: 424afb55ad6d69e77089b8450f61aa9084cfac9b9c9b32f9860b1c8bc37dab5e
            ray.io/overwrite-container-cmd: 'true'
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
                app.kubernetes.io/component: ingress
          - topologyKey: topology.kubernetes.io/zone
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector:
              matchLabels:
                app.kubernetes.io/part-of: onset
                app.kubernetes.io/instance: onset
                app.kubernetes.io/component: ingress
          containers:
          - name: onset
            command:
            - onset
            - node
            image: onset:0.1.0-gpu
            imagePullPolicy: IfNotPresent
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            resources:
              limits:
                memory: 2Gi
              requests:
                cpu: 1
                memory: 2Gi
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
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '10'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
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
            - name: status
              containerPort: 8001
            startupProbe:
              httpGet:
                path: /health/ready
                port: serve
              periodSeconds: 2
              timeoutSeconds: 5
              failureThreshold: 300
            readinessProbe:
              httpGet:
                path: /-/healthz
                port: serve
              periodSeconds: 2
              timeoutSeconds: 5
              failureThreshold: 2
            livenessProbe:
              httpGet:
                path: /api/healthz
                port: 52365
              periodSeconds: 10
              timeoutSeconds: 5
              failureThreshold: 60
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
