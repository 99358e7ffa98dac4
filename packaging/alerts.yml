# Example Prometheus alert rules. They expect a scrape job named "tidings"; see docs/operations.md.
groups:
  - name: tidings
    rules:
      - alert: TidingsDown
        expr: up{job="tidings"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: tidings does not answer, so hubs cannot push.

      - alert: TidingsCannotWrite
        expr: tidings_store_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The store cannot write. Pushes get 503; the log names the cause, usually a full disk.

      - alert: TidingsDamaged
        expr: tidings_damaged_total > 0
        labels: {severity: warning}
        annotations:
          summary: The store has a damaged record. Run `tidings check`, and look at the disk.

      - alert: TidingsClockJumped
        expr: tidings_clock_doubted == 1 or increase(tidings_clock_steps_back_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The machine's clock has jumped. Check its time service; the log says what waits.

      - alert: TidingsSlowCommits
        expr: histogram_quantile(0.99, rate(tidings_commit_duration_seconds_bucket[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Commits take over half a second. Look at the disk.

      - alert: TidingsRefusingRequests
        expr: rate(tidings_http_replies_total{status="5xx"}[10m]) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Requests keep getting 5xx. The server is overloaded, or a limit is too low.

      - alert: TidingsPollsOverdue
        expr: tidings_poll_overdue_seconds > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A poll is over an hour late. Some host has more feeds than its limits allow for.

      - alert: TidingsPollingStarved
        expr: tidings_poll_starved_hosts >= 10
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Healthy feeds on many hosts are not polled in time. Look at the CPU, and at fetch-concurrency.

      - alert: TidingsFeedsFailing
        expr: tidings_feeds_failing > 10 and tidings_feeds_failing / tidings_feeds > 0.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the feeds fail. Check DNS, the network, and whether the address is blocked.

      - alert: TidingsLeasesFailing
        expr: >
          sum without (state) (tidings_leases{state=~"failed|silent"})
          > 0.25 * sum without (state) (tidings_leases)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the leases bring no pushes. Run `tidings check` to test the public URL.

      - alert: TidingsWebhookBehind
        expr: tidings_webhook_lag_seconds > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A webhook has not acknowledged a batch for 15 minutes. GET /v1/webhooks says which.

      - alert: TidingsWebhookSkipped
        expr: increase(tidings_webhook_skipped_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A chat has refused an item for good. GET /v1/webhooks names it in status.last_skipped.

      - alert: TidingsSearchBehind
        expr: tidings_search_failing == 1 or tidings_search_lag_events > 100000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The search index is not keeping up. Searches stay right, but get slower.

      - alert: TidingsCertificateExpiring
        expr: (tidings_certificate_expiry_timestamp_seconds > 0) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The TLS certificate expires within two weeks. Replace it and send SIGHUP.

      - alert: TidingsClusterWithoutQuorum
        expr: tidings_cluster_quorum == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: This node reaches no quorum of NATS servers, so writes get 503.

      - alert: TidingsClusterNodeBehind
        expr: tidings_cluster_lag_messages > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: This node does not keep up with the cluster, and answers 503.
