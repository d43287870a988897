# A namespace for the chart. Where Pod Security is enforced, the daemon's pod needs this label.
apiVersion: v1
kind: Namespace
metadata:
  name: accelvitals
  labels:
    pod-security.kubernetes.io/enforce: privileged
