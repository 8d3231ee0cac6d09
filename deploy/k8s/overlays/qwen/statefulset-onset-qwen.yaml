# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: onset-qwen
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  serviceName: onset-qwen
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
      app.kubernetes.io/component: upstream-qwen
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: onset
        app.kubernetes.io/instance: onset
        app.kubernetes.io/component: upstream-qwen
    spec:
      enableServiceLinks: false
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      automountServiceAccountToken: false
      containers:
      - name: upstream
        command:
        - vllm
        - serve
        - Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice
        - --omni
        - --port
        - '8091'
        image: docker.io/vllm/vllm-omni:v0.30.0
        resources:
          limits:
            memory: 24Gi
            nvidia.com/gpu: 1
        env:
        - name: HF_HOME
          value: /cache
        - name: VLLM_NO_USAGE_STATS
          value: '1'
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        ports:
        - name: upstream
          containerPort: 8091
        readinessProbe:
          tcpSocket:
            port: upstream
          periodSeconds: 5
        volumeMounts:
        - name: cache
          mountPath: /cache
        - name: shm
          mountPath: /dev/shm
      volumes:
      - name: shm
        emptyDir:
          medium: Memory
  volumeClaimTemplates:
  - metadata:
      name: cache
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 20Gi
