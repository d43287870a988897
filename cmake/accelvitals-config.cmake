# What find_package(accelvitals) gives a probe that is built outside this tree.
if(NOT TARGET accelvitals::sdk)
  get_filename_component(accelvitals_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(accelvitals::sdk INTERFACE IMPORTED)
  target_include_directories(accelvitals::sdk INTERFACE "${accelvitals_PREFIX}/include"
                             "${accelvitals_PREFIX}/include/accelvitals/detail")
  # For node_files.hpp. A plugin that does not use it takes nothing from them.
  target_link_libraries(accelvitals::sdk INTERFACE "${accelvitals_PREFIX}/lib/accelvitals/sdk/libbase.a"
                        "${accelvitals_PREFIX}/lib/accelvitals/sdk/libbase_values.a")
  target_compile_features(accelvitals::sdk INTERFACE $<$<BOOL:${CMAKE_CXX_COMPILER_LOADED}>:cxx_std_20>)
endif()

# accelvitals_add_probe(NAME SOURCE...): builds NAME.so, which exports accelvitals_probe() alone.
# It brings its own C++ runtime, since the process that loads it may also load a vendor's libraries.
function(accelvitals_add_probe name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE accelvitals::sdk)
  target_link_options(${name} PRIVATE -static-libgcc $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>
                      "LINKER:-z,defs,--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()
