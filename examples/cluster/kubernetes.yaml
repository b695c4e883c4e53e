# Not tested on Kubernetes. The image is one built with examples/container/Dockerfile, in its
# default form: `command` below replaces an image's ENTRYPOINT, but leaves its LD_AUDIT.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cudaaudit-policy
data:
  policy.yaml: |
    cudaaudit: 1
    prefer: env
    duplicates: refuse
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: my-image:audited
          command: [python, train.py]
          env:
            # A line for each decision, in the pod's log.
            - {name: CUDAAUDIT_LOG, value: info}
            - {name: CUDAAUDIT_POLICY, value: /etc/cudaaudit/policy.yaml}
          resources:
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: policy, mountPath: /etc/cudaaudit, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: cudaaudit-policy}
