apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: yarntrail
resources: [namespace.yaml, collector.yaml, query.yaml, network.yaml]
