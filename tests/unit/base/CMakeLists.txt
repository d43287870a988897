add_unit_test(base SOURCES confinement_test.cpp files_test.cpp mounts_test.cpp redaction_test.cpp trust_test.cpp values_test.cpp LINK base)
