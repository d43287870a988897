{{- if .Values.rules.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "accelvitals.metadata" (dict "top" . "labels" .Values.rules.labels) | nindent 2 }}
spec:
  {{- .Files.Get "rules.yaml" | replace "file:///usr/share/doc/accelvitals/docs" (trimSuffix "/" .Values.rules.manualUrl) | nindent 2 }}
{{- end }}
