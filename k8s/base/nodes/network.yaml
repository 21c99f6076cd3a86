# All traffic is denied but DNS, scrapes and what follows. Servers are named by port: an overlay can add their addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yarntrail
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {yarntrail/scraper: "true"}
      ports: [{port: metrics}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yarntrail-publisher-nm
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: yarntrail-publisher-nm}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 9092, endPort: 9094}] # Kafka
    - ports: [{port: 8042}, {port: 8044}] # the NodeManager's web server
