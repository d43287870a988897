add_library(exporters STATIC json.cpp one_line.cpp prometheus.cpp text.cpp)
target_link_libraries(exporters PUBLIC report PRIVATE PkgConfig::prometheus)
