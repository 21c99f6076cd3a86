apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: yarntrail-publisher-nm
  namespace: yarntrail-nodes
spec:
  template:
    spec:
      securityContext:
        # The id of the group that may read the log, if not everybody may.
        supplementalGroups: []
      volumes:
        # Where the NodeManager logs on the host.
        - name: logs
          hostPath: {path: /var/log/hadoop-yarn}
