# Made from the chart by `make generate`. Change it in an overlay of your own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: onset-vibevoice
  labels:
    app.kubernetes.io/part-of: onset
    app.kubernetes.io/instance: onset
    app.kubernetes.io/version: 0.1.0
    app.kubernetes.io/managed-by: kustomize
spec:
  serviceName: onset-vibevoice
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/part-of: onset
      app.kubernetes.io/instance: onset
      app.kubernetes.io/component: upstream-vibevoice
  template:
    metadata:
      labels:
        app.kubernetes.io/part-of: onset
        app.kubernetes.io/instance: onset
        app.kubernetes.io/component: upstream-vibevoice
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
        - python
        - demo/vibevoice_realtime_demo.py
        - --port
        - '3000'
        image: registry.example.com/vibevoice:e73d1e1
        resources:
          limits:
            memory: 16Gi
            nvidia.com/gpu: 1
        env:
        - name: HF_HOME
          value: /cache
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        ports:
        - name: upstream
          containerPort: 3000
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
          storage: 10Gi
