# Only the privileged level admits a host path, so the publishers have a namespace of their own.
apiVersion: v1
kind: Namespace
metadata:
  name: yarntrail-nodes
  labels:
    pod-security.kubernetes.io/enforce: privileged
