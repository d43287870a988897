apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "accelvitals.metadata" (list . dict) | nindent 2 }}
data:
  {{- /* The address is in the file, so that `kubectl exec ... accelvitals status` finds the daemon too. */}}
  config.yaml: |
    {{- merge (dict "listen" (printf "%s:%d" .Values.address (int .Values.port))) .Values.config | toYaml | nindent 4 }}
