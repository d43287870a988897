{{/* The daemon's config, and what a container needs in order to read it. */}}

{{- define "accelvitals.hasWebConfig" -}}
{{- if or (.Values.tls).secretName (.Values.config).web_config }}true{{ end -}}
{{- end -}}

{{/* Where this node's kubelet reaches /livez and /readyz, as YAML with `host` and `port`. */}}
{{- define "accelvitals.local" -}}
{{- if include "accelvitals.hasWebConfig" . -}}
host: 127.0.0.1
port: {{ (.Values.tls).localPort | default 19407 }}
{{- else -}}
{{- $host := trimAll "[]" .Values.address -}}
host: {{ get (dict "0.0.0.0" "127.0.0.1" "localhost" "127.0.0.1" "::" "::1") $host | default $host | quote }}
port: {{ .Values.port }}
{{- end -}}
{{- end -}}

{{- define "accelvitals.localAddress" -}}
{{- $local := include "accelvitals.local" . | fromYaml -}}
{{- printf (ternary "[%s]:%d" "%s:%d" (contains ":" $local.host)) $local.host (int $local.port) -}}
{{- end -}}

{{/* In a folder that only the daemon and the condition container mount. */}}
{{- define "accelvitals.reportSocket" -}}
/run/accelvitals/report.sock
{{- end -}}

{{- define "accelvitals.configFiles" -}}
{{- $own := dict "listen" (printf "%s:%d" .Values.address (int .Values.port)) -}}
{{- if include "accelvitals.hasWebConfig" . }}
{{- $_ := set $own "local_listen" (include "accelvitals.localAddress" .) }}
{{- end }}
{{- if include "accelvitals.setsCondition" . }}
{{- $_ := set $own "report_socket" (include "accelvitals.reportSocket" .) }}
{{- end }}
{{- if (.Values.tls).secretName }}
{{- $_ := set $own "web_config" "/etc/accelvitals/web.yaml" }}
{{- $files := dict "cert_file" "tls/tls.crt" "key_file" "tls/tls.key" }}
web.yaml: |
  {{- mergeOverwrite (dict "tls_server_config" $files) (.Values.tls.webConfig | default dict) | toYaml | nindent 2 }}
{{- else if (.Values.tls).webConfig }}
{{- fail "tls.webConfig needs tls.secretName" }}
{{- end }}
config.yaml: |
  {{- merge $own (.Values.config | default dict) | toYaml | nindent 2 }}
{{- end -}}

{{- define "accelvitals.configMounts" -}}
- {name: config, mountPath: /etc/accelvitals, readOnly: true}
{{- if (.Values.tls).secretName }}
- {name: tls, mountPath: /etc/accelvitals/tls, readOnly: true}
{{- end }}
{{- range .Values.extraVolumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/* Takes `top` and `part`, which name the ConfigMap. */}}
{{- define "accelvitals.configVolumes" -}}
- name: config
  configMap: {name: {{ include "accelvitals.partName" . }}}
{{- with (.top.Values.tls).secretName }}
- name: tls
  secret: {secretName: {{ quote . }}, defaultMode: 256}
{{- end }}
{{- range .top.Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end -}}
