# kubectl apply -k deploy/kubernetes/taint
namespace: accelvitals
resources: [taint.yaml]
configMapGenerator:
  - {name: accelvitals-taint, files: [taint-nodes]}
images:
  # Name any image that has bash and kubectl as newName.
  - {name: kubectl, newName: kubectl}
