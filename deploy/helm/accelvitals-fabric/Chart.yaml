apiVersion: v2
name: accelvitals-fabric
description: One run of `accelvitals fabric`, which finds the bad RDMA port or cable among many nodes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"  # for backoffLimitPerIndex
