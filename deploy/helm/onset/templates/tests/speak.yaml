{{- $languages := list }}
{{- range include "onset.shards" . | fromYaml }}{{ $languages = concat $languages .languages }}{{ end }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "onset.name" . }}-test
  labels:
    {{- include "onset.componentSelector" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "onset.podBasics" (list . dict) | nindent 2 }}
  automountServiceAccountToken: false
  restartPolicy: Never
  containers:
    - name: speak
      image: {{ include "onset.image" . }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      command:
        - sh
        - -ec
        - |
          for language; do
            onset say "1, 2, 3." --url "$URL" --language "$language" --format pcm >/tmp/speech
            bytes=$(tr -d '\000\377' </tmp/speech | wc -c)
            echo "$language: $bytes bytes of sound"
            [ "$bytes" -gt 12000 ]
          done
        - speak
      args: {{ uniq $languages | toJson }}
      env:
        - {name: NVIDIA_VISIBLE_DEVICES, value: void}
        - {name: URL, value: "http://{{ include "onset.name" . }}:{{ .Values.service.port }}"}
        {{- if .Values.auth.enabled }}
        - name: ONSET_API_KEYS
          valueFrom:
            secretKeyRef: {name: {{ include "onset.secret" . }}, key: api_keys}
        {{- end }}
      {{- include "onset.lockedDown" . | nindent 6 }}
      resources:
        requests: {cpu: 50m, memory: 256Mi}
        limits: {memory: 256Mi}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
  volumes:
    - name: tmp
      emptyDir: {}
