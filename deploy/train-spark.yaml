# A training run on the cluster of spark.yaml. A driver that Kubernetes restarts resumes the run.
apiVersion: batch/v1
kind: Job
metadata:
  name: gradbeam-train-spark
spec:
  # A dead driver's claim on the run folder lasts two minutes, during which restarts fail.
  backoffLimit: 10
  template:
    metadata:
      labels: {app: gradbeam, role: driver}
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsUser: 185, runAsNonRoot: true, fsGroup: 185}
      containers:
        - name: driver
          image: gradbeam
          imagePullPolicy: IfNotPresent
          command: [gradbeam, train]
          args:
            - --data=/data/digits.csv
            - --label=digit
            - --out=/data/runs/digits
            - --runner=spark
            - --master=spark://gradbeam-spark:7077
            - --set=platform.engine.jars=/opt/gradbeam/spark
            - --set=platform.engine.class_archive=false
          env:
            - {name: GRADBEAM_SPARK_SECRET, valueFrom: {secretKeyRef: {name: gradbeam-spark, key: secret}}}
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gradbeam-data}
