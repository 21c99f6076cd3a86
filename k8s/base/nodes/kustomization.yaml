apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: yarntrail-nodes
resources: [namespace.yaml, publisher.yaml, network.yaml]
