# Needs the image in your registry, Services named "postgres" and "valkey", and a Secret named "sluice" with the
# keys database-password, approval-key and audit-key.
# Any pod that can reach the Service can call its tools: add an auth service or a NetworkPolicy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice
data:
  tools.yaml: |
    sources:
      app:
        kind: postgres
        host: postgres
        database: app
        user: agent
        password: ${DATABASE_PASSWORD}
    tools:
      execute_sql:
        kind: postgres-execute-sql
        source: app
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice
spec:
  replicas: 3
  selector:
    matchLabels: { app: sluice }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: sluice }
    spec:
      automountServiceAccountToken: false
      # The shutdown delay, and then up to 35 seconds for calls in flight.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: sluice
          image: registry.example.com/sluice:0.1.0
          args: [--config, /etc/sluice/tools.yaml, --logging-format, json, --metrics, --shutdown-delay, 5s]
          env:
            - name: DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: { name: sluice, key: database-password }
            - name: SLUICE_APPROVAL_KEY
              valueFrom:
                secretKeyRef: { name: sluice, key: approval-key }
            - name: SLUICE_AUDIT_KEY
              valueFrom:
                secretKeyRef: { name: sluice, key: audit-key }
            - name: SLUICE_SHARED_STATE
              value: valkey://valkey:6379
          ports:
            - { name: http, containerPort: 5000 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: config, mountPath: /etc/sluice, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: sluice }
        # SQLite keeps its in-memory databases and large sorts here.
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: sluice
spec:
  selector: { app: sluice }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sluice
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: sluice }
