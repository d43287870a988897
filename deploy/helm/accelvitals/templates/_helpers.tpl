{{- define "accelvitals.name" -}}
{{- ternary .Release.Name (printf "%s-accelvitals" .Release.Name) (contains "accelvitals" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* The next three take a dict: `top`, the top-level context, and `part`, which is absent for the daemon. */}}
{{- define "accelvitals.partName" -}}
{{- $name := include "accelvitals.name" .top -}}
{{- if .part }}{{ $name | trunc 53 | trimSuffix "-" }}-{{ .part }}{{ else }}{{ $name }}{{ end -}}
{{- end -}}

{{- define "accelvitals.selector" -}}
app.kubernetes.io/name: accelvitals{{ with .part }}-{{ . }}{{ end }}
app.kubernetes.io/instance: {{ .top.Release.Name | quote }}
{{- end -}}

{{/* Also takes `labels`, and `clusterWide` for a kind that has no namespace. */}}
{{- define "accelvitals.metadata" -}}
{{- if .clusterWide -}}
name: {{ include "accelvitals.clusterName" . }}
{{- else -}}
name: {{ include "accelvitals.partName" . }}
namespace: {{ .top.Release.Namespace | quote }}
{{- end }}
labels:
  {{- include "accelvitals.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .top.Chart.AppVersion | quote }}
  {{- with .labels }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{- define "accelvitals.clusterName" -}}
{{ include "accelvitals.partName" . }}.{{ .top.Release.Namespace }}
{{- end -}}

{{- define "accelvitals.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* `helm upgrade --reuse-values` leaves out the defaults of newer values, so the templates allow for absent ones. */}}
{{- define "accelvitals.setsCondition" -}}
{{- if or (.Values.condition).enabled (.Values.taint).enabled }}true{{ end -}}
{{- end -}}

{{/* Not `nobody`: under hostPID, any process of the same user could read the token. */}}
{{- define "accelvitals.unprivileged" -}}
runAsNonRoot: true
runAsUser: 19405
runAsGroup: 19405
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{/* Where a single pod may run. Takes that pod's values. It must still start when every node has our taint. */}}
{{- define "accelvitals.placement" -}}
nodeSelector: {{ toJson (.nodeSelector | default dict) }}
tolerations:
  - {key: accelvitals/unfit, operator: Exists}
  - {key: nvidia.com/gpu, operator: Exists}
  {{- range .tolerations }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}
