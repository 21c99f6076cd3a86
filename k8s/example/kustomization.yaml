apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]

images:
  # Build the Dockerfile, push it to your registry, and name it here.
  - {name: yarntrail, newName: yarntrail, newTag: local}

configMapGenerator:
  - {name: yarntrail, namespace: yarntrail, envs: [site.env]}
  - {name: yarntrail, namespace: yarntrail-nodes, envs: [site.env]}

# There are no default passwords: create these files first.
secretGenerator:
  - name: yarntrail-collector
    namespace: yarntrail
    files: [clickhouse.password=secrets/writer.password]
  - name: yarntrail-query
    namespace: yarntrail
    files: [clickhouse.password=secrets/reader.password, secrets/tokens]

patches:
  - path: nodes.yaml
