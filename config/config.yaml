# accelvitals. Every key is optional. Files in config.d/*.yaml are merged over this one.
# After a change: accelvitals validate && systemctl reload accelvitals
# The manual is in /usr/share/doc/accelvitals/docs; configuration.md has every key.

# HTTP is read-only. Without this line, only 127.0.0.1 is served.
listen: 0.0.0.0:19405
# For TLS and passwords, name a file in web_config: see tls.md.
# local_listen: 127.0.0.1:19407     # a second, plain port with only /livez and /readyz

# log_format: text                  # or json
# state_dir: /var/lib/accelvitals

# Only where the driver is not found by itself.
# driver_root: /run/nvidia/driver
# driver_library_dirs: [/usr/local/nvidia/lib64]

# Without these, the daemon expects what it has seen working on this node.
# expect:
#   gpus: 8
#   nvlinks: 18                     # of each GPU, as are the next three, which only warn
#   pcie_width: 16
#   pcie_generation: 5
#   vbios: [96.00.74.00.01]
#   driver: ">=550"                 # set ahead of a rollout, this fails nodes; see overrides
#   cuda: "12.4"                    # what jobs are built with; default: the node's default toolkit
#   cupti: [libcupti.so.12]
#   rdma_ports: 8                   # at least this many active ports ...
#   rdma_rate_gbps: 400             # ... at this rate or more
#   rdma_firmware: ["28.41.*"]      # the firmware of their adapters; any other warns

# Each probe takes enabled, required, interval and timeout, and some have options of their own.
# probes:
#   cuda: {interval: 5m, timeout: 60s, kernel: idle}    # idle, always or never
#   cupti: {required: false}        # it can warn, but not fail the node
#   kernel_log: {ignore: [109], warn_for: 12h}
#   inspect: {paths: [/opt/envs/pytorch]}    # programs and environments that must keep loading
#   lustre:                         # your own script, with Nagios's exit codes
#     command: [/usr/local/bin/check_lustre, -q]
#     interval: 1m

# When a failure begins to count. verdict.md has every key.
# verdict:
#   after_boot: 5m                  # links and services may take this long to come up
#   recurring_failures: 3           # of one card within recurring_within

# Your own status for a reason. `accelvitals explain` lists them all.
# overrides:
#   xid_unknown: fail
#   driver_unexpected: warn         # during a rollout, a driver outside expect.driver only warns
