apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "accelvitals.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "accelvitals.selector" . | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- include "accelvitals.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # RoCE addresses, link events and device events exist only in the host's network namespace.
      hostNetwork: true
      # NVML hides the processes of other namespaces, and a GPU in use must not look idle.
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A worker that is stuck in a driver cannot be killed, so there is no point in waiting long.
      terminationGracePeriodSeconds: 10
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: accelvitals
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          # `privileged` hands out every capability, so all but the systemd unit's five are dropped again here.
          command:
            - setpriv
            - --no-new-privs
            - --inh-caps=-all
            - --bounding-set=-all,+dac_read_search,+ipc_lock,+syslog,+sys_chroot,+sys_ptrace
            - accelvitals
          args: [serve, --root, /host, --state-dir, /var/lib/accelvitals, --log-format, json]
          env:
            # NVIDIA's container runtime is to inject nothing.
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
          securityContext:
            # The only way to open the GPUs, the RDMA devices and /dev/kmsg without claiming them from the scheduler.
            privileged: true
            runAsUser: 0
            readOnlyRootFilesystem: true
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 1
          livenessProbe:
            httpGet: {path: /livez, port: http}
            initialDelaySeconds: 15
            timeoutSeconds: 3
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            # Propagation shows the GPU Operator's /run/nvidia/driver, which is mounted after this pod has started.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            - {name: state, mountPath: /var/lib/accelvitals}
            - {name: config, mountPath: /etc/accelvitals, readOnly: true}
      volumes:
        - name: host
          hostPath: {path: /, type: Directory}
        - name: state
          hostPath: {path: {{ .Values.stateDir | quote }}, type: DirectoryOrCreate}
        - name: config
          configMap: {name: {{ include "accelvitals.name" . }}}
