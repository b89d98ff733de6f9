# docs/runbook.md says what to do about each. alerts_test.yml tests them.
groups:
  - name: bellwether
    rules:
      - alert: BellwetherDown
        expr: up{job=~"bellwether.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # Not the age of the set: a quiet stream makes no new sets, and the last one is still right.
      - alert: BellwetherSetStale
        expr: bellwether_seeder_stale == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} serves sets that may be out of date; its /readyz says why."

      - alert: BellwetherSetPartial
        expr: max by (job) (bellwether_seeder_partial_partitions) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Partitions that lack part of the horizon: {{ $value }}."

      - alert: BellwetherLagGrowing
        expr: |
          sum by (job) (bellwether_ingest_lag_records or bellwether_ingest_repartition_lag_records) > 10000
          and deriv(sum by (job) (bellwether_ingest_lag_records or bellwether_ingest_repartition_lag_records)[10m:30s]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Ingest is {{ $value | humanize }} records behind, and is not catching up."

      - alert: BellwetherRefusals
        expr: |
          sum by (job) (rate(bellwether_ingest_records_total{outcome="refused"}[5m]))
          / sum by (job) (rate(bellwether_ingest_records_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are refused; the rejects topic has them."

      - alert: BellwetherRejectsUncopied
        expr: bellwether_ingest_rejects_uncopied == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot copy refused records to the rejects topic."

      - alert: BellwetherStepsLate
        expr: |
          sum by (job) (increase(bellwether_ingest_records_total{outcome="late"}[10m]))
          / sum by (job) (increase(bellwether_ingest_records_total{outcome=~"late|accepted"}[10m])) > 0.01
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of steps come too late to count."

      - alert: BellwetherClockJumped
        expr: sum by (job) (bellwether_ingest_clock_jump_expired_votes) > 0
        labels: {severity: critical}
        annotations:
          summary: "One step moved the clock so far that {{ $value | humanize }} steps expired; ingest status gives the way back."

      - alert: BellwetherErasuresUnsaved
        expr: bellwether_ingest_erasures_unsaved == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot save erasures to the accounts topic, so a restored store would lack them."

      - alert: BellwetherRemovalsUnpublished
        expr: bellwether_ingest_removals_unpublished == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot publish removals, so consumers do not learn what to delete."

      # The wait is longer than the window, so that one failure alone never fires.
      - alert: BellwetherPublishingFails
        expr: increase(bellwether_seeder_publish_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot publish view {{ $labels.view }}."

      - alert: BellwetherNoPublisher
        expr: |
          count by (job, view) (bellwether_seeder_spread)
          unless max by (job, view) (bellwether_seeder_publishing) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No seeder is the publisher of view {{ $labels.view }}."

      # Compactions make free space rise and fall, so the trend counts only once it is below the store's size.
      - alert: BellwetherDiskFilling
        expr: |
          bellwether_ingest_disk_free_bytes < 2^30
          or bellwether_ingest_disk_free_bytes < bellwether_ingest_store_bytes
            and predict_linear(bellwether_ingest_disk_free_bytes[1h], 6 * 3600) < 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} has {{ $value | humanize1024 }}B free."

      - alert: BellwetherHistoryFails
        expr: increase(bellwether_seeder_history_failures_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its history; look at its disk."

      - alert: BellwetherWebhookFails
        expr: bellwether_seeder_failing{output="alerts"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver alerts to a webhook."

      # The collector aims for 7/8 of the limit, so anything above that is memory in use.
      - alert: BellwetherMemoryHigh
        expr: |
          bellwether_ingest_memory_bytes / bellwether_ingest_memory_limit_bytes > 0.9
          or bellwether_seeder_memory_bytes / bellwether_seeder_memory_limit_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of its --memory."

      # Half a set's worth of entries in five minutes, at four times the pace of the hour before.
      # The last line waits until there is such an hour.
      - alert: BellwetherSuddenChurn
        expr: |
          increase(bellwether_seeder_churn_total{direction="entered"}[5m])
            > ignoring (direction, of) bellwether_seeder_graph_size{of="seeds"} / 2
          and ignoring (direction) rate(bellwether_seeder_churn_total{direction="entered"}[5m])
            > 4 * rate(bellwether_seeder_churn_total{direction="entered"}[1h] offset 5m)
          and ignoring (direction) bellwether_seeder_churn_total{direction="entered"} offset 65m
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "View {{ $labels.view }} is changing far faster than in the last hour."
