# promtool test rules alerts_test.yml
#
# Each test has a case that must fire and near misses that must not. A value is one minute.
rule_files: [alerts.yml]

tests:
  - name: down, but not for a restart or for another team's job
    interval: 1m
    input_series:
      - {series: 'up{job="bellwether", instance="dead"}', values: 1 0 0 0}
      - {series: 'up{job="bellwether", instance="restarted"}', values: 1 1 0 1}
      - {series: 'up{job="node", instance="other"}', values: 0 0 0 0}
    alert_rule_test:
      - alertname: BellwetherDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: bellwether, instance: dead}
            exp_annotations: {summary: dead does not answer.}

  - name: stale or partial, but not for a hand-over
    interval: 1m
    input_series:
      - {series: 'bellwether_seeder_stale{instance="cut-off"}', values: 0 1 1 1}
      - {series: 'bellwether_seeder_stale{instance="handed-over"}', values: 0 1 0 1}
      - {series: 'bellwether_seeder_partial_partitions{job="gap", view="all"}', values: 2 2 2 2}
      - {series: 'bellwether_seeder_partial_partitions{job="gap", view="news"}', values: 2 2 2 2}
      - {series: 'bellwether_seeder_partial_partitions{job="whole", view="all"}', values: 0 0 0 0}
    alert_rule_test:
      - alertname: BellwetherSetStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cut-off}
            exp_annotations: {summary: cut-off serves sets that may be out of date; its /readyz says why.}
      - alertname: BellwetherSetPartial
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: gap}
            exp_annotations: {summary: "Partitions that lack part of the horizon: 2."}

  - name: lag that grows, but not a catch-up, a burst or a trickle
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_lag_records{job="losing", partition="0"}', values: 0+1000x20}
      - {series: 'bellwether_ingest_repartition_lag_records{job="losing"}', values: 0+1000x20}
      - {series: 'bellwether_ingest_lag_records{job="rebuilding"}', values: 9000000-100000x20}
      - {series: 'bellwether_ingest_lag_records{job="burst"}', values: 0x15 50000+50000x4}
      - {series: 'bellwether_ingest_lag_records{job="trickle"}', values: 0+10x20}
    alert_rule_test:
      - alertname: BellwetherLagGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: losing}
            exp_annotations: {summary: "Ingest is 40k records behind, and is not catching up."}

  - name: refusals, but not a few, and not an idle topic
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_records_total{job="broken", outcome="accepted"}', values: 0+950x15}
      - {series: 'bellwether_ingest_records_total{job="broken", outcome="refused"}', values: 0+50x15}
      - {series: 'bellwether_ingest_records_total{job="few", outcome="accepted"}', values: 0+995x15}
      - {series: 'bellwether_ingest_records_total{job="few", outcome="refused"}', values: 0+5x15}
      - {series: 'bellwether_ingest_records_total{job="idle", outcome="refused"}', values: 7x15}
    alert_rule_test:
      - alertname: BellwetherRefusals
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: broken}
            exp_annotations: {summary: 5% of records are refused; the rejects topic has them.}

  - name: a batch of late steps, but not a few stragglers
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_records_total{job="resent", outcome="accepted"}', values: 5001x15}
      - {series: 'bellwether_ingest_records_total{job="resent", outcome="late"}', values: 0x12 5000 5000 5000}
      - {series: 'bellwether_ingest_records_total{job="stragglers", outcome="accepted"}', values: 0+1000x15}
      - {series: 'bellwether_ingest_records_total{job="stragglers", outcome="late"}', values: 0+2x15}
      - {series: 'bellwether_ingest_clock_jump_expired_votes{job="resent"}', values: 5000x15}
      - {series: 'bellwether_ingest_clock_jump_expired_votes{job="stragglers"}', values: 0x15}
    alert_rule_test:
      - alertname: BellwetherStepsLate
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: resent}
            exp_annotations: {summary: 100% of steps come too late to count.}
      - alertname: BellwetherClockJumped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: resent}
            exp_annotations: {summary: One step moved the clock so far that 5k steps expired; ingest status gives the way back.}

  - name: an ingester's topics that stay unwritable, but not for a broker's restart
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_rejects_uncopied{instance="denied"}', values: 1x11}
      - {series: 'bellwether_ingest_rejects_uncopied{instance="restart"}', values: 0x8 1 1 1}
      - {series: 'bellwether_ingest_erasures_unsaved{instance="denied"}', values: 1x11}
      - {series: 'bellwether_ingest_erasures_unsaved{instance="restart"}', values: 0x8 1 1 1}
      - {series: 'bellwether_ingest_removals_unpublished{instance="denied"}', values: 1x11}
      - {series: 'bellwether_ingest_removals_unpublished{instance="restart"}', values: 0x8 1 1 1}
    alert_rule_test:
      - alertname: BellwetherRemovalsUnpublished
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: denied}
            exp_annotations: {summary: "denied cannot publish removals, so consumers do not learn what to delete."}
      - alertname: BellwetherRejectsUncopied
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: denied}
            exp_annotations: {summary: denied cannot copy refused records to the rejects topic.}
      - alertname: BellwetherErasuresUnsaved
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, instance: denied}
            exp_annotations: {summary: "denied cannot save erasures to the accounts topic, so a restored store would lack them."}

  - name: publishing that keeps failing, but not one failure
    interval: 1m
    input_series:
      - {series: 'bellwether_seeder_publish_failures_total{instance="denied", view="all"}', values: 0+100x5}
      - {series: 'bellwether_seeder_publish_failures_total{instance="once", view="all"}', values: 0 0 0 0 1 1}
    alert_rule_test:
      - alertname: BellwetherPublishingFails
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: denied, view: all}
            exp_annotations: {summary: denied cannot publish view all.}

  - name: a view without a publisher, but not a standby
    interval: 1m
    input_series:
      - {series: 'bellwether_seeder_spread{instance="a", view="all"}', values: 9x5}
      - {series: 'bellwether_seeder_spread{instance="a", view="never-elected"}', values: 9x5}
      - {series: 'bellwether_seeder_publishing{instance="a", view="all"}', values: 0x5}
      - {series: 'bellwether_seeder_publishing{instance="b", view="all"}', values: 1x5}
    alert_rule_test:
      - alertname: BellwetherNoPublisher
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, view: never-elected}
            exp_annotations: {summary: No seeder is the publisher of view never-elected.}

  - name: a disk that is nearly full or soon will be, but not a steady one
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_disk_free_bytes{instance="full"}', values: 536870912x60}
      - {series: 'bellwether_ingest_disk_free_bytes{instance="filling"}', values: 17179869184-67108864x64}
      - {series: 'bellwether_ingest_store_bytes{instance="filling"}', values: 1e11x64}
      - {series: 'bellwether_ingest_disk_free_bytes{instance="steady"}', values: 1e10x64}
      - {series: 'bellwether_ingest_store_bytes{instance="steady"}', values: 1e11x64}
      - {series: 'bellwether_seeder_history_failures_total{instance="full"}', values: 0x62 1 2}
      - {series: 'bellwether_seeder_history_failures_total{instance="mended"}', values: 0 5x63}
    alert_rule_test:
      - alertname: BellwetherDiskFilling
        eval_time: 64m
        exp_alerts:
          - exp_labels: {severity: critical, instance: full}
            exp_annotations: {summary: The disk of full has 512MiB free.}
          - exp_labels: {severity: critical, instance: filling}
            exp_annotations: {summary: The disk of filling has 12GiB free.}
      - alertname: BellwetherHistoryFails
        eval_time: 64m
        exp_alerts:
          - exp_labels: {severity: warning, instance: full}
            exp_annotations: {summary: full cannot write its history; look at its disk.}

  - name: a dead webhook, but not one that restarts
    interval: 1m
    input_series:
      - {series: 'bellwether_seeder_failing{instance="dead", output="alerts"}', values: 1x6}
      - {series: 'bellwether_seeder_failing{instance="restarts", output="alerts"}', values: 0 0 0 0 0 1 1}
    alert_rule_test:
      - alertname: BellwetherWebhookFails
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: dead, output: alerts}
            exp_annotations: {summary: dead cannot deliver alerts to a webhook.}

  - name: memory near the limit, but not at the collector's goal
    interval: 1m
    input_series:
      - {series: 'bellwether_ingest_memory_bytes{instance="tight"}', values: 950x5}
      - {series: 'bellwether_ingest_memory_limit_bytes{instance="tight"}', values: 1000x5}
      - {series: 'bellwether_ingest_memory_bytes{instance="usual"}', values: 875x5}
      - {series: 'bellwether_ingest_memory_limit_bytes{instance="usual"}', values: 1000x5}
      - {series: 'bellwether_seeder_memory_bytes{instance="seeder"}', values: 990x5}
      - {series: 'bellwether_seeder_memory_limit_bytes{instance="seeder"}', values: 1000x5}
    alert_rule_test:
      - alertname: BellwetherMemoryHigh
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: tight}
            exp_annotations: {summary: tight holds 95% of its --memory.}
          - exp_labels: {severity: warning, instance: seeder}
            exp_annotations: {summary: seeder holds 99% of its --memory.}

  - name: sudden churn, but not a view that is always busy, a small change or a new view
    interval: 1m
    input_series:
      - {series: 'bellwether_seeder_churn_total{view="upset", direction="entered"}', values: 0+1x70 110 150 190}
      - {series: 'bellwether_seeder_churn_total{view="busy", direction="entered"}', values: 0+40x73}
      - {series: 'bellwether_seeder_churn_total{view="calm", direction="entered"}', values: 50x70 51 52 53}
      - {series: 'bellwether_seeder_churn_total{view="new", direction="entered"}', values: _x65 0+40x8}
      - {series: 'bellwether_seeder_graph_size{view="upset", of="seeds"}', values: 50x73}
      - {series: 'bellwether_seeder_graph_size{view="busy", of="seeds"}', values: 50x73}
      - {series: 'bellwether_seeder_graph_size{view="calm", of="seeds"}', values: 50x73}
      - {series: 'bellwether_seeder_graph_size{view="new", of="seeds"}', values: _x65 50x8}
    alert_rule_test:
      - alertname: BellwetherSuddenChurn
        eval_time: 73m
        exp_alerts:
          - exp_labels: {severity: warning, view: upset}
            exp_annotations: {summary: View upset is changing far faster than in the last hour.}
