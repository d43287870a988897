add_staged_probe(gpu
  GATHER gather/gather.cpp gather/readings.cpp
  JUDGE migrate.cpp judge/condition.cpp judge/history.cpp judge/judge.cpp judge/links.cpp judge/measurements.cpp
        judge/memory.cpp judge/skips.cpp)
