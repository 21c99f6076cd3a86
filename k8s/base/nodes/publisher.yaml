apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: yarntrail-publisher-nm
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: yarntrail-publisher-nm}
  updateStrategy:
    # No surge: the old pod holds the lock on the state folder.
    rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: yarntrail-publisher-nm}
    spec:
      nodeSelector: {yarntrail/nodemanager: "true"}
      tolerations:
        - operator: Exists
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet creates a host folder for root, and fsGroup does not apply to it.
        - name: own-state
          image: yarntrail
          command: [chown, "65532:65532", /var/lib/yarntrail]
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 32Mi}
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/yarntrail}
      containers:
        - name: publisher
          image: yarntrail
          command: [publisher, nm]
          args:
            - --log=/var/log/hadoop-yarn
            - --state=/var/lib/yarntrail/nm
            - --metrics-listen=:9464
          envFrom:
            - configMapRef: {name: yarntrail}
            - secretRef: {name: yarntrail-kafka, optional: true}
          env:
            - name: NODE_IP
              valueFrom:
                fieldRef: {fieldPath: status.hostIP}
            # For an overlay's --host or --rest. By default the host's name is YARN's own, from the log.
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - {name: YARNTRAIL_REST, value: "http://$(NODE_IP):8042"}
            - {name: GOMEMLIMIT, value: 100MiB}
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
            requests: {cpu: 10m, memory: 48Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: logs, mountPath: /var/log/hadoop-yarn, readOnly: true}
            - {name: state, mountPath: /var/lib/yarntrail}
            # Log times carry no zone, and are in the host's.
            - {name: zone, mountPath: /etc/localtime, readOnly: true}
            - {name: tls, mountPath: /etc/yarntrail/tls, readOnly: true}
      volumes:
        - name: logs
          hostPath: {path: /var/log/hadoop-yarn, type: Directory}
        - name: state
          hostPath: {path: /var/lib/yarntrail-k8s, type: DirectoryOrCreate}
        - name: zone
          hostPath: {path: /etc/localtime, type: File}
        - name: tls
          secret: {secretName: yarntrail-tls, defaultMode: 0440, optional: true}
