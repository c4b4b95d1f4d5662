# A training run on the cluster of flink.yaml. A driver that Kubernetes restarts resumes the run.
apiVersion: batch/v1
kind: Job
metadata:
  name: gradbeam-train-flink
spec:
  # A dead driver's claim on the run folder lasts two minutes, during which restarts fail.
  backoffLimit: 10
  template:
    metadata:
      labels: {app: gradbeam, role: driver}
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsUser: 9999, runAsNonRoot: true, fsGroup: 9999}
      containers:
        - name: driver
          image: gradbeam
          imagePullPolicy: IfNotPresent
          command: [gradbeam, train]
          args:
            - --data=/data/digits.csv
            - --label=digit
            - --out=/data/runs/digits
            - --runner=flink
            - --master=gradbeam-flink:8081
            - --set=platform.engine.jars=/opt/gradbeam/flink
            - --set=platform.engine.class_archive=false
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gradbeam-data}
