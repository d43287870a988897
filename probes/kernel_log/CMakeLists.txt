add_staged_probe(kernel_log
  GATHER gather/excerpt.cpp gather/gather.cpp
  JUDGE migrate.cpp judge/adapters.cpp judge/event.cpp judge/happenings.cpp judge/judge.cpp
        judge/ledger.cpp judge/log_clock.cpp judge/memos.cpp judge/metrics.cpp judge/owners.cpp judge/recovery.cpp
  LINK kernel_messages rdma_reading)
