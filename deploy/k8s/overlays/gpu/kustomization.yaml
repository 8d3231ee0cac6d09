# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: onset
resources:
- ../../base
patches:
- target:
    kind: ConfigMap
    name: onset
  patch: |
    - op: replace
      path: /data/onset.yaml
      value: |-
        drain:
          delay_s: 5
          file: /tmp/drain
          limit_s: 30
        ray: true
        redis_url: redis://onset-redis:6379/0
        shards:
          en:
            gpus: 0.5
            languages:
            - en
            replicas:
              max: 1
              min: 1
            threads: 3
          zh:
            gpus: 0.5
            languages:
            - zh
            replicas:
              max: 1
              min: 1
            threads: 3
- target:
    kind: Deployment
    name: onset
  patch: |
    - op: replace
      path: /spec/progressDeadlineSeconds
      value: 2400
    - op: replace
      path: /spec/template/metadata/annotations/checksum~1settings
      value: f74624dbd8607bf742d8e6bdfe00314ae83fe0fc0f3bf81a7023ae85111bfbb9
    - op: replace
      path: /spec/template/spec/containers/0/image
      value: onset:0.1.0-gpu
    - op: replace
      path: /spec/template/spec/containers/0/resources/limits/memory
      value: 12Gi
    - op: add
      path: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
      value: 1
    - op: replace
      path: /spec/template/spec/containers/0/resources/requests/cpu
      value: 6
    - op: replace
      path: /spec/template/spec/containers/0/resources/requests/memory
      value: 12Gi
    - op: replace
      path: /spec/template/spec/containers/0/env
      value:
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
    - op: add
      path: /spec/template/spec/tolerations
      value:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
    - op: add
      path: /spec/template/spec/initContainers
      value:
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
    - op: add
      path: /spec/replicas
      value: 1
- target:
    kind: HorizontalPodAutoscaler
    name: onset
  patch: |
    $patch: delete
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: onset
