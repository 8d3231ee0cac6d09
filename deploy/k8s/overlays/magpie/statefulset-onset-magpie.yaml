# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: onset-magpie
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  serviceName: onset-magpie
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
      app.kubernetes.io/component: upstream-magpie
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: onset
        app.kubernetes.io/instance: onset
        app.kubernetes.io/component: upstream-magpie
    spec:
      enableServiceLinks: false
      securityContext:
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      imagePullSecrets:
      - name: nvcr
      tolerations:
      - effect: NoSchedule
        key: nvidia.com/gpu
        operator: Exists
      automountServiceAccountToken: false
      containers:
      - name: upstream
        image: nvcr.io/nim/nvidia/magpie-tts-multilingual:1.10.0
        resources:
          limits:
            memory: 32Gi
            nvidia.com/gpu: 1
        env:
        - name: NIM_GRPC_API_PORT
          value: '50051'
        - name: NIM_HTTP_API_PORT
          value: '9000'
        - name: NIM_TAGS_SELECTOR
          value: name=magpie-tts-multilingual,batch_size=32
        - name: NIM_CACHE_PATH
          value: /cache
        - name: NGC_API_KEY
          valueFrom:
            secretKeyRef:
              key: api_key
              name: ngc
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        ports:
        - name: upstream
          containerPort: 50051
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
          storage: 50Gi
