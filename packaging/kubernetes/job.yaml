# Needs an image built from packaging/Containerfile, the two volume claims below, and:
#   kubectl create secret generic tallybox --from-file=key --from-file=anthropic-api-key
#
# This Job can only read the workspace, and leaves a signed patch. apply.yaml lands it.
#
# The default seccomp profile forbids namespaces, so the contract's kind is `external`: Landlock
# and seccomp apply the grants, and limiting direct egress is up to a NetworkPolicy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tallybox-contract
data:
  contract.json: |
    {
      "version": 1,
      "workspace": "/mnt/workspace",
      "agent": {
        "lane": "claude-code",
        "model": "claude-sonnet-4-6",
        "prompt": "Make the failing test pass."
      },
      "provider": {"key_file": "/mnt/secrets/anthropic-api-key"},
      "stage": "keep",
      "accept": {"command": ["make", "test"]},
      "boundary": {"kind": "external"},
      "limits": {"wall_seconds": 900, "tokens": 2000000}
    }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tallybox
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: tallybox
          imagePullPolicy: IfNotPresent
          command:
            - tallybox
            - run
            - --external-owner=kubernetes
            - --key=/mnt/secrets/key
            - --receipt=/mnt/receipts/receipt.json
            - /mnt/contract/contract.json
          env:
            - {name: XDG_STATE_HOME, value: /mnt/receipts}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: contract, mountPath: /mnt/contract, readOnly: true}
            - {name: secrets, mountPath: /mnt/secrets, readOnly: true}
            - {name: workspace, mountPath: /mnt/workspace, readOnly: true}
            - {name: receipts, mountPath: /mnt/receipts}
      volumes:
        - {name: contract, configMap: {name: tallybox-contract}}
        - {name: secrets, secret: {secretName: tallybox, defaultMode: 0440}}
        - {name: workspace, persistentVolumeClaim: {claimName: tallybox-workspace}}
        - {name: receipts, persistentVolumeClaim: {claimName: tallybox-receipts}}
