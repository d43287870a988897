{{/* An account with its rights. Takes `top`, `part` and `rules`. */}}
{{- define "accelvitals.account" -}}
{{- $wide := dict "top" .top "part" .part "clusterWide" true -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "accelvitals.metadata" . | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "accelvitals.metadata" $wide | nindent 2 }}
rules:
  {{- range $resource, $verbs := .rules }}
  - {apiGroups: [""], resources: [{{ $resource }}], verbs: {{ toJson $verbs }}}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "accelvitals.metadata" $wide | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "accelvitals.clusterName" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "accelvitals.partName" . }}, namespace: {{ .top.Release.Namespace | quote }}}
{{- end -}}

{{/* CEL: the Node's `section` is as it was, but for the fields in `except`. Fields of later releases count too. */}}
{{- define "accelvitals.unchanged" -}}
{{- $new := printf "dyn(object.%s)" .section }}{{ $old := printf "dyn(oldObject.%s)" .section -}}
{{ $new }}.all(field, field in {{ toJson .except }} || (field in {{ $old }} && {{ $new }}[field] == {{ $old }}[field])) &&
{{ $old }}.all(field, field in {{ toJson .except }} || field in {{ $new }})
{{- end -}}

{{/*
A policy by which an account can change only some entries of one list in a Node.
Takes `top` and `part`; `section` and `list`, which name the list; `own`, CEL that is true of such an `entry`;
`what`, the same in words; and `ownNode`, to allow only the Node that the token's pod runs on.
*/}}
{{- define "accelvitals.policy" -}}
{{- $wide := dict "top" .top "part" .part "clusterWide" true -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "accelvitals.metadata" $wide | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: account
      expression: request.userInfo.username == "system:serviceaccount:{{ .top.Release.Namespace }}:{{ include "accelvitals.partName" . }}"
  validations:
    {{- if .ownNode }}
    - expression: >-
        request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([]) == [object.metadata.name]
      message: this account may change only the Node that its pod runs on
      reason: Forbidden
    {{- end }}
    {{- $open := dict "metadata" (list "managedFields") "spec" list "status" list }}
    {{- range $section, $except := set $open .section (list .list) }}
    - expression: >-
        {{- include "accelvitals.unchanged" (dict "section" $section "except" $except) | nindent 8 }}
      message: this account may change only {{ $.what }}
      reason: Forbidden
    {{- end }}
    - expression: >-
        object.{{ .section }}.?{{ .list }}.orValue([]).filter(entry, !({{ .own }})) ==
        oldObject.{{ .section }}.?{{ .list }}.orValue([]).filter(entry, !({{ .own }}))
      message: this account may change only {{ .what }}
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "accelvitals.metadata" $wide | nindent 2 }}
spec:
  policyName: {{ include "accelvitals.clusterName" . }}
  validationActions: [Deny]
{{- end -}}

{{- define "accelvitals.hasPolicies" -}}
{{- if ne (toString .Values.admissionPolicies) "false" }}true{{ end -}}
{{- end -}}
