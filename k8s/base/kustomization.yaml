# An overlay supplies the image, the ConfigMaps and the Secrets: see ../example.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [services, nodes]
labels:
  - pairs: {app.kubernetes.io/part-of: yarntrail}
    includeTemplates: true
