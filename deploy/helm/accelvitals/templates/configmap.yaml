apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "accelvitals.metadata" (dict "top" .) | nindent 2 }}
data:
  {{- include "accelvitals.configFiles" . | trim | nindent 2 }}
