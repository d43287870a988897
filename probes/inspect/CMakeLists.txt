add_probe(inspect
  causes.cpp context.cpp dependency_tree.cpp driver_fit.cpp driver_symbols.cpp fatbin.cpp folder_index.cpp inspector.cpp
  link_line.cpp load.cpp missing_libraries.cpp missing_symbols.cpp older_copies.cpp process.cpp process_checks.cpp
  python.cpp stray_symbols.cpp symbol_names.cpp verbs_providers.cpp wheels.cpp)
