apiVersion: apps/v1
kind: Deployment
metadata:
  name: yarntrail-query
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: yarntrail-query}
  template:
    metadata:
      labels: {app.kubernetes.io/name: yarntrail-query}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: yarntrail-query}
      containers:
        - name: query
          image: yarntrail
          command: [query]
          args:
            - --clickhouse=$(QUERY_CLICKHOUSE)
            - --clickhouse-password-file=/etc/yarntrail/secrets/clickhouse.password
            - --token-file=/etc/yarntrail/secrets/tokens
            - --listen=:8190
            - --metrics-listen=:9464
          envFrom:
            - configMapRef: {name: yarntrail}
          env:
            - {name: GOMEMLIMIT, value: 400MiB}
          ports:
            - {name: api, containerPort: 8190}
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          # Requests still arrive until every proxy has dropped this pod.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 100m, memory: 96Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/yarntrail/secrets, readOnly: true}
            - {name: tls, mountPath: /etc/yarntrail/tls, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: yarntrail-query, defaultMode: 0440}
        - name: tls
          secret: {secretName: yarntrail-tls, defaultMode: 0440, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yarntrail-query
spec:
  maxUnavailable: 1
  # An outage of ClickHouse makes every pod unready, and must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: yarntrail-query}
---
apiVersion: v1
kind: Service
metadata:
  name: yarntrail-query
spec:
  selector: {app.kubernetes.io/name: yarntrail-query}
  ports:
    - {name: api, port: 8190, targetPort: api}
