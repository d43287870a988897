add_probe(gpu condition.cpp history.cpp links.cpp measurements.cpp memory.cpp readings.cpp)
