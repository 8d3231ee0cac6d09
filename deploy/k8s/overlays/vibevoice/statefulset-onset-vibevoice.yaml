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
        - sh
        - -ec
        - |
          git clone https://github.com/microsoft/VibeVoice /tmp/VibeVoice && cd /tmp/VibeVoice
          git checkout e73d1e17c3754f046352014856a922f8208fb5d3
          pip install --editable '.[streamingtts]'
          exec python demo/vibevoice_realtime_demo.py --port 3000
        image: nvcr.io/nvidia/pytorch:24.07-py3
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
