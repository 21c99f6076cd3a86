# The least that the sidecar asks of a site's workload. It is admitted and never run.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: resourcemanager
  labels: {yarntrail/resourcemanager: "true"}
spec:
  selector:
    matchLabels: {app: resourcemanager}
  template:
    metadata:
      labels: {app: resourcemanager}
    spec:
      containers:
        - name: resourcemanager
          image: hadoop
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: logs, mountPath: /opt/hadoop/logs}
      volumes:
        - {name: logs, emptyDir: {}}
