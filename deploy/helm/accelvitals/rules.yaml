# Prometheus rules for accelvitals. The alerts link to the manual as the package installs it: replace that prefix if you
# serve a copy.
groups:
  - name: accelvitals-fleet
    # A few series for the whole fleet, so that a graph over weeks stays quick.
    rules:
      - record: status:accelvitals_nodes:count
        expr: |
          count by (status) (accelvitals_cause)
          or label_replace(count(accelvitals_node_status <= 0), "status", "pass", "", "")
      - record: reason:accelvitals_cause:count
        expr: count by (reason, status, action) (accelvitals_cause)
      - record: version:accelvitals_driver_info:count
        expr: count by (version) (accelvitals_driver_info)
      - record: vbios:accelvitals_gpu_info:count
        expr: count by (model, vbios) (accelvitals_gpu_info)
      - record: firmware:accelvitals_rdma_info:count
        expr: count by (board_id, firmware_version) (accelvitals_rdma_info)

  - name: accelvitals-alerts
    # A node has one cause at a time, so one broken driver is one alert however many checks it fails.
    rules:
      - alert: AccelvitalsNodeUnfit
        expr: accelvitals_cause{status="fail"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Jobs will break on {{ $labels.instance }}: {{ $labels.reason }}"
          description: "Action: {{ $labels.action }}. `accelvitals status` on the node gives the fix."
          runbook_url: "file:///usr/share/doc/accelvitals/docs/reasons.md#{{ $labels.reason }}"
      - alert: AccelvitalsNodeUnknown
        expr: accelvitals_cause{status="unknown"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no valid result: {{ $labels.reason }}"
          runbook_url: "file:///usr/share/doc/accelvitals/docs/reasons.md#{{ $labels.reason }}"
      - alert: AccelvitalsNodeWarning
        expr: accelvitals_cause{status="warn", reason!~"next_kernel_unbuilt|no_hardware"}
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Jobs run on {{ $labels.instance }}, but someone should look: {{ $labels.reason }}"
          runbook_url: "file:///usr/share/doc/accelvitals/docs/reasons.md#{{ $labels.reason }}"
      # No other cause may hide this one, since the cure for many of them is a reboot.
      - alert: AccelvitalsNextRebootBreaks
        expr: group without (probe, check, device, subject, status, action) (accelvitals_problem{reason="next_kernel_unbuilt"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The newest kernel on {{ $labels.instance }} has no NVIDIA module, so a reboot will break the node"
          runbook_url: "file:///usr/share/doc/accelvitals/docs/reasons.md#{{ $labels.reason }}"
      # A job of another name is known by what its targets have served lately.
      - alert: AccelvitalsDaemonDown
        expr: |
          up{job=~".*accelvitals.*"} == 0
          or (up == 0 and on (job, instance) last_over_time(accelvitals_node_status[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "accelvitals does not answer on {{ $labels.instance }}"
          runbook_url: "file:///usr/share/doc/accelvitals/docs/reasons.md#daemon_unreachable"
      - alert: AccelvitalsConfigRejected
        expr: accelvitals_config_reload_ok == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "accelvitals on {{ $labels.instance }} rejected its new config, and will not start with it"
          runbook_url: "file:///usr/share/doc/accelvitals/docs/configuration.md"
