# A Flink session cluster in Flink's own image. It needs shared.yaml.
# Workers are processes that the TaskManagers start, so a pod's limits cover both.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gradbeam-flink
data:
  FLINK_PROPERTIES: |
    jobmanager.rpc.address: gradbeam-flink
    blob.server.port: 6124
    taskmanager.numberOfTaskSlots: 1
    jobmanager.memory.process.size: 1600m
    taskmanager.memory.process.size: 2g
---
apiVersion: v1
kind: Service
metadata:
  name: gradbeam-flink
spec:
  selector: {app: gradbeam, role: jobmanager}
  ports:
    - {name: rpc, port: 6123}
    - {name: blob, port: 6124}
    - {name: rest, port: 8081}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradbeam-flink-master
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: gradbeam, role: jobmanager}
  template:
    metadata:
      labels: {app: gradbeam, role: jobmanager}
    spec:
      securityContext: {runAsUser: 9999, runAsNonRoot: true}
      containers:
        - name: jobmanager
          image: flink:1.20.3-java17
          args: [jobmanager]
          envFrom:
            - configMapRef: {name: gradbeam-flink}
          readinessProbe:
            tcpSocket: {port: 6123}
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradbeam-flink-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: gradbeam, role: taskmanager}
  template:
    metadata:
      labels: {app: gradbeam, role: taskmanager}
    spec:
      securityContext: {runAsUser: 9999, runAsNonRoot: true, fsGroup: 9999}
      containers:
        - name: taskmanager
          image: flink:1.20.3-java17
          args: [taskmanager]
          envFrom:
            - configMapRef: {name: gradbeam-flink}
          resources:
            # The CPU limit sets the worker's threads. Memory is Flink's 2 GB and the worker's.
            limits: {cpu: 2, memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gradbeam-data}
