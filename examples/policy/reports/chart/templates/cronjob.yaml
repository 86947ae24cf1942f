apiVersion: batch/v1
kind: CronJob
metadata:
  name: reports
spec:
  schedule: {{ .Values.schedule | quote }}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          initContainers:
            - name: wait
              image: busybox:1.36
          containers:
            - name: reports
              image: example.com/reports/runner:1.0.0
              resources:
                limits:
                  memory: 32Mi
