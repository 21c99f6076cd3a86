# Adds a publisher to each workload labelled yarntrail/resourcemanager=true.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: patch.yaml
    target:
      labelSelector: yarntrail/resourcemanager=true
      kind: StatefulSet|Deployment
