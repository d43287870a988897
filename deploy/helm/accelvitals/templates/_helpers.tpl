{{- define "accelvitals.name" -}}
{{- ternary .Release.Name (printf "%s-accelvitals" .Release.Name) (contains "accelvitals" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "accelvitals.selector" -}}
app.kubernetes.io/name: accelvitals
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes a list: the top-level context, and further labels. */}}
{{- define "accelvitals.metadata" -}}
{{- $top := first . -}}
name: {{ include "accelvitals.name" $top }}
namespace: {{ $top.Release.Namespace | quote }}
labels:
  {{- include "accelvitals.selector" $top | nindent 2 }}
  app.kubernetes.io/version: {{ $top.Chart.AppVersion | quote }}
  {{- with last . }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
