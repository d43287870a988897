add_unit_test(cuda SOURCES judge_test.cpp load_test.cpp LINK cuda_judge base nlohmann_json::nlohmann_json)
