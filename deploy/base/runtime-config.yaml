# Meets the "restricted" Pod Security Standard. Crossplane adds the image, the ports and the certificates.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-bulkhead
spec:
  # The Deployment has no name here. With a fixed one, an inactive revision would delete the live Deployment.
  deploymentTemplate:
    spec:
      # Crossplane looks the replicas' addresses up at most once in 30 seconds. An old replica must outlast that.
      minReadySeconds: 35
      # Replicas share nothing, and Crossplane calls them in turn.
      replicas: 2
      selector: {}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: function-bulkhead
        spec:
          # Bulkhead never calls the Kubernetes API.
          automountServiceAccountToken: false
          enableServiceLinks: false
          # The preStop sleep, and then 25 seconds for the calls under way.
          terminationGracePeriodSeconds: 70
          nodeSelector:
            kubernetes.io/os: linux
          securityContext:
            runAsNonRoot: true
            runAsUser: 2000
            runAsGroup: 2000
            seccompProfile:
              type: RuntimeDefault
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: function-bulkhead
          containers:
            - name: package-runtime
              args:
                - --cache-dir=/cache
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
                privileged: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                runAsUser: 2000
                runAsGroup: 2000
              # No CPU limit: fuel bounds each call, and throttling would slow all of them.
              resources:
                requests:
                  cpu: 100m
                  memory: 128Mi
                limits:
                  memory: 3Gi
              # Over HTTP, since the kubelet's gRPC probe has no client certificate.
              readinessProbe:
                httpGet:
                  path: /readyz
                  port: metrics
                periodSeconds: 2
                timeoutSeconds: 2
                failureThreshold: 5
              livenessProbe:
                httpGet:
                  path: /livez
                  port: metrics
                periodSeconds: 10
                timeoutSeconds: 5
                failureThreshold: 6
              # An upgrade deletes all old replicas at once. They serve on until Crossplane can find the new ones.
              lifecycle:
                preStop:
                  sleep:
                    seconds: 40
              volumeMounts:
                - name: cache
                  mountPath: /cache
          volumes:
            - name: cache
              emptyDir:
                sizeLimit: 4Gi
