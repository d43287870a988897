add_library(report STATIC device_json.cpp finding_json.cpp hardware_failure.cpp names.cpp report.cpp)
target_link_libraries(report PUBLIC base probe_sdk nlohmann_json::nlohmann_json)
