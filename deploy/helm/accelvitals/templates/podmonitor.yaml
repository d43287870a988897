{{- if .Values.podMonitor.enabled }}
# It finds pods, and not a Service's endpoints, so the unready pods of sick nodes are still scraped.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "accelvitals.metadata" (dict "top" . "labels" .Values.podMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "accelvitals.selector" (dict "top" .) | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
      {{- $access := dict }}
      {{- with (.Values.tls).secretName }}
      {{- $authority := dict "secret" (dict "name" . "key" "ca.crt") }}
      {{- $tls := dict "ca" $authority "serverName" ($.Values.tls.serverName | default "accelvitals") }}
      {{- $access = dict "scheme" "https" "tlsConfig" $tls }}
      {{- end }}
      {{- with mergeOverwrite $access (.Values.podMonitor.endpoint | default dict) }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        # A new pod continues its node's series, and its node's alerts.
        - {action: labeldrop, regex: pod}
{{- if (.Values.taint).enabled }}
{{- $part := dict "top" . "part" "taint" "labels" .Values.podMonitor.labels }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "accelvitals.metadata" $part | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "accelvitals.selector" $part | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
{{- end }}
{{- end }}
