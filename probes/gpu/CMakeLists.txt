add_staged_probe(gpu
  GATHER gather/gather.cpp gather/readings.cpp gather/telemetry.cpp
  JUDGE migrate.cpp judge/condition.cpp judge/fabric.cpp judge/history.cpp judge/judge.cpp judge/measurements.cpp
        judge/devices.cpp judge/link_errors.cpp judge/memory.cpp judge/nvlink.cpp judge/pcie.cpp judge/setup.cpp judge/skips.cpp)
