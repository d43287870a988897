{{- if include "accelvitals.setsCondition" . }}
{{- $rules := dict "nodes" (list "get") "nodes/status" (list "patch") }}
{{ include "accelvitals.account" (dict "top" . "part" "condition" "rules" $rules) }}
{{- if include "accelvitals.hasPolicies" . }}
---
{{ include "accelvitals.policy" (dict "top" . "part" "condition" "ownNode" true "section" "status" "list" "conditions"
  "own" `entry.type == "AcceleratorProblem"` "what" "the condition AcceleratorProblem") }}
{{- end }}
{{- end }}
