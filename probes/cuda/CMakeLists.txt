add_staged_probe(cuda
  GATHER gather/build_tools.cpp gather/memory_test.cpp gather/node.cpp gather/parts.cpp
         gather/pattern.cpp gather/transfers.cpp
  JUDGE judge/build_tools.cpp judge/gpu.cpp judge/init.cpp judge/node.cpp judge/plan.cpp judge/toolkits.cpp judge/transfers.cpp)
