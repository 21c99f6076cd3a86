apiVersion: apps/v1
kind: Deployment
metadata:
  name: yarntrail-collector
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: yarntrail-collector}
  template:
    metadata:
      labels: {app.kubernetes.io/name: yarntrail-collector}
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
            matchLabels: {app.kubernetes.io/name: yarntrail-collector}
      containers:
        - name: collector
          image: yarntrail
          command: [collector]
          args:
            - --clickhouse=$(COLLECTOR_CLICKHOUSE)
            - --clickhouse-password-file=/etc/yarntrail/secrets/clickhouse.password
            - --metrics-listen=:9464
          envFrom:
            - configMapRef: {name: yarntrail}
            - secretRef: {name: yarntrail-kafka, optional: true}
          env:
            - {name: GOMEMLIMIT, value: 200MiB}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
          secret: {secretName: yarntrail-collector, defaultMode: 0440}
        - name: tls
          secret: {secretName: yarntrail-tls, defaultMode: 0440, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: yarntrail-collector
spec:
  maxUnavailable: 1
  # An outage of Kafka or ClickHouse makes every pod unready, and must not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: yarntrail-collector}
