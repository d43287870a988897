add_probe(cupti layout.cpp load.cpp trace.cpp)
