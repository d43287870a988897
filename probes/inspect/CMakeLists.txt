# inspector.cpp walks the inputs, and load.cpp models the loading of each. files/ and symbols/ read and know things,
# checks/ find the faults of one load, process/ does so for a running program, and report/ turns faults into findings.
add_probe(inspect
  inspection.cpp inspector.cpp load.cpp parts.cpp
  checks/driver_fit.cpp checks/link_line.cpp checks/missing_libraries.cpp checks/missing_symbols.cpp
  checks/older_copies.cpp checks/stray_symbols.cpp checks/verbs_providers.cpp
  files/conda.cpp files/fatbin.cpp files/folder_index.cpp files/python.cpp files/python_imports.cpp
  files/python_package.cpp files/relocations.cpp files/usage.cpp files/wheels.cpp
  process/process.cpp process/process_checks.cpp
  report/causes.cpp report/dependency_tree.cpp
  symbols/driver_symbols.cpp symbols/symbol_names.cpp)
