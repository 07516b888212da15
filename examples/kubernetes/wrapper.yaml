# One container under its own recorder, without any privilege: it meets Pod Security's level
# "restricted". Build the image from ../Dockerfile on top of your own, and put your command after
# the "--". Where the seccomp profile refuses perf_event, the timer sampler is used.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: shop}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shop}
    spec:
      containers:
        - name: shop
          image: shop-profiled
          imagePullPolicy: IfNotPresent
          command: [jitagent, record, -F, "99", --quiet, -o, /var/lib/jitagent/trace,
                    --push, $(STORE_URL), --, dotnet, /app/Shop.dll]
          env:
            - {name: STORE_URL, value: "http://pyroscope:4040"}
            - name: JITAGENT_PUSH_TOKEN
              valueFrom:
                secretKeyRef: {name: jitagent, key: token, optional: true}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /var/lib/jitagent}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: state, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
