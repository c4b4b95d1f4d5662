# Scores whatever is new in the bucket every night. Apply with: kubectl apply -f cronjob.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: churn-scores
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A pod that was killed holds the folder for two more minutes. Retries back
      # off from ten seconds, so the fourth or fifth takes it over.
      backoffLimit: 6
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: churn-scores # with access to the bucket
          containers:
            - name: predict
              image: gradbeam:latest # yours, with the binary on its PATH
              command:
                - gradbeam
                - predict
                - --model=gs://shop/models/churn.onnx
                - --data=gs://shop/sales
                - --keep=id,day
                - --format=parquet
                - --out=gs://shop/scores
              resources:
                requests: {cpu: "2", memory: 1Gi}
                limits: {cpu: "2", memory: 1Gi}
