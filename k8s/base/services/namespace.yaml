apiVersion: v1
kind: Namespace
metadata:
  name: yarntrail
  labels:
    pod-security.kubernetes.io/enforce: restricted
