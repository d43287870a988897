add_unit_test(capture SOURCES every_text_test.cpp LINK anonymizer rdma_judge)
