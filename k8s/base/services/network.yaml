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
  name: yarntrail-collector
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: yarntrail-collector}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 9092, endPort: 9094}] # Kafka
    - ports: [{port: 9000}, {port: 9440}] # ClickHouse
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: yarntrail-query
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: yarntrail-query}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {yarntrail/reader: "true"}
      ports: [{port: api}]
  egress:
    - ports: [{port: 9000}, {port: 9440}] # ClickHouse
