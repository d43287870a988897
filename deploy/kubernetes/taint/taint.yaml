apiVersion: v1
kind: ServiceAccount
metadata:
  name: accelvitals-taint
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: accelvitals-taint
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: accelvitals-taint
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: accelvitals-taint}
subjects:
  - {kind: ServiceAccount, name: accelvitals-taint}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: accelvitals-taint
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 600
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: accelvitals-taint
          restartPolicy: Never
          # Or nothing could lift the taint once every node had it.
          tolerations:
            - {key: accelvitals/unfit, operator: Exists}
          containers:
            - name: taint
              image: kubectl
              command: [bash, /script/taint-nodes]
              env:
                - {name: MAX_PERCENT, value: "20"}
              securityContext:
                runAsNonRoot: true
                runAsUser: 65534
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: script, mountPath: /script}
          volumes:
            - name: script
              configMap: {name: accelvitals-taint}
