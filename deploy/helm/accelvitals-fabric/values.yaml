# How many nodes to test. The Job starts one pod on each.
nodes: 2
nodeSelector: {}
tolerations:
  - {operator: Exists}  # drained and tainted nodes are the ones to test

image:
  # Build deploy/image/Containerfile, push it, and name it here.
  repository: accelvitals
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More flags, such as --all-pairs or --strict.
extraArgs: []
# The config file, such as {probes: {fabric: {traffic_class: 106}, rdma: {exclude: [mlx5_8]}}}.
config: {}
# How long to wait for all pods. Nodes may have to pull the image first.
wait: 10m
port: 19406
# That of the accelvitals chart. The node's daemon takes the result through it.
stateDir: /var/lib/accelvitals
# --gpu needs the driver's libraries in the pod, for example through the runtime class `nvidia`.
runtimeClassName: ""
env: []
