{{- if .Values.podMonitor.enabled }}
# It finds pods, and not a Service's endpoints, so the unready pods of sick nodes are still scraped.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "accelvitals.metadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "accelvitals.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        # A new pod continues its node's series, and its node's alerts.
        - {action: labeldrop, regex: pod}
{{- end }}
