image:
  # Build deploy/image/Containerfile, push it, and name it here.
  repository: accelvitals
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# On the host's network. For an IPv6 cluster, "[::]".
address: 0.0.0.0
port: 19405

# The daemon's config.yaml. Quote versions: Helm would turn 12.10 into 12.1.
config: {}
#   expect: {gpus: 8, cuda: "12.4"}

# On the host, so that held faults and the list of known devices outlive the pod.
stateDir: /var/lib/accelvitals

nodeSelector: {}
affinity: {}
# It must also run on the nodes that were tainted because of what it found.
tolerations:
  - operator: Exists
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# A sick node's pod is never ready, and each one uses up this allowance: anything less than 100% lets enough of them
# stall a rollout. Replacing a pod disturbs no job.
maxUnavailable: 100%

# No GPU is claimed. There is no memory limit, since a worker that makes a CUDA context briefly needs far more.
resources:
  requests: {cpu: 10m, memory: 32Mi}

# These two need the Prometheus Operator.
podMonitor:
  enabled: false
  interval: 30s
  labels: {}
rules:
  enabled: false
  labels: {}
  # Where your copy of docs/ is served, for the alerts' links.
  manualUrl: file:///usr/share/doc/accelvitals/docs
