# A standalone Spark cluster in Spark's own image. It needs shared.yaml, and the secret gradbeam-spark.
# Workers are processes that the executors start, so a pod's limits cover both.
apiVersion: v1
kind: Service
metadata:
  name: gradbeam-spark
spec:
  selector: {app: gradbeam, role: spark-master}
  ports:
    - {name: rpc, port: 7077}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradbeam-spark-master
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: gradbeam, role: spark-master}
  template:
    metadata:
      labels: {app: gradbeam, role: spark-master}
    spec:
      securityContext: {runAsUser: 185, runAsNonRoot: true}
      containers:
        - name: master
          image: spark:3.5.6-scala2.12-java17-ubuntu
          command: [/opt/spark/bin/spark-class, org.apache.spark.deploy.master.Master, --host, $(POD_IP)]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: SPARK_DAEMON_JAVA_OPTS, value: -Dspark.authenticate=true}
            - {name: _SPARK_AUTH_SECRET, valueFrom: {secretKeyRef: {name: gradbeam-spark, key: secret}}}
          readinessProbe:
            tcpSocket: {port: 7077}
          resources:
            requests: {cpu: 250m, memory: 1536Mi}
            limits: {memory: 1536Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gradbeam-spark-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: gradbeam, role: spark-worker}
  template:
    metadata:
      labels: {app: gradbeam, role: spark-worker}
    spec:
      securityContext: {runAsUser: 185, runAsNonRoot: true, fsGroup: 185}
      containers:
        - name: worker
          image: spark:3.5.6-scala2.12-java17-ubuntu
          command: [/opt/spark/bin/spark-class, org.apache.spark.deploy.worker.Worker]
          # One core to Spark is one slot. Its worker uses all of the pod's.
          args: [--host, $(POD_IP), --cores, "1", --memory, 1g, --work-dir, /tmp/work, "spark://gradbeam-spark:7077"]
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: SPARK_DAEMON_JAVA_OPTS, value: -Dspark.authenticate=true}
            - {name: _SPARK_AUTH_SECRET, valueFrom: {secretKeyRef: {name: gradbeam-spark, key: secret}}}
          resources:
            limits: {cpu: 2, memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gradbeam-data}
