# What a cluster and its drivers share, on Flink and on Spark.
# The data and the run folders, unless they are on gs://, s3:// or hdfs://.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gradbeam-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
# A cluster runs what it is sent, and Flink's authenticates nobody.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gradbeam
spec:
  podSelector:
    matchLabels: {app: gradbeam}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: gradbeam}
