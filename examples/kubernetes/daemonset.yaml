# One recorder on each node, for every pod. Build the image from ../Dockerfile, and set its name and
# STORE_URL. The namespace has to admit hostPID, as Pod Security's level "privileged" does.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jitagent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jitagent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jitagent}
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: jitagent
          image: jitagent
          imagePullPolicy: IfNotPresent
          command: [jitagent, record, -a, --attach, --quiet, -o, /var/lib/jitagent/trace,
                    --push, $(STORE_URL), --leave, env=NO_PROFILING]
          env:
            - {name: STORE_URL, value: "http://pyroscope:4040"}
            - name: JITAGENT_PUSH_TOKEN
              valueFrom:
                secretKeyRef: {name: jitagent, key: token, optional: true}
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - {name: OTEL_RESOURCE_ATTRIBUTES, value: host.name=$(NODE_NAME)}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The default profile has to allow perf_event_open with PERFMON, as containerd's does.
            seccompProfile: {type: RuntimeDefault}
            # These two would keep it from looking into processes outside its own container.
            appArmorProfile: {type: Unconfined}
            seLinuxOptions: {type: spc_t}
            capabilities:
              drop: [ALL]
              # Where kernel.perf_event_paranoid is 3 or more, Debian's and Ubuntu's kernels also
              # ask for SYS_ADMIN. CHECKPOINT_RESTORE adds the private names of deleted libraries.
              add:
                - PERFMON       # samples every CPU
                - SYS_PTRACE    # reads the mappings, variables and roots of processes
                - DAC_OVERRIDE  # opens other users' sockets, binaries and logs
                - SETUID        # copies the plugin into a container as that container's user
                - SETGID
                - KILL          # the one SIGQUIT that makes a JVM open its socket
                - SYSLOG        # names kernel frames
                - IPC_LOCK      # buffers large enough to lose no samples
          resources:
            requests: {cpu: 50m, memory: 150Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/jitagent}
      volumes:
        - {name: state, emptyDir: {}}
