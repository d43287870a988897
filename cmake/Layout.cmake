# The build tree has the layout of an installation, so the program runs in place.
set(private_dir lib/accelvitals)
set(private_build_dir ${PROJECT_BINARY_DIR}/${private_dir})
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

# add_plugin(NAME FOLDER SOURCE...): a probe plugin, built as FOLDER/NAME.so.
function(add_plugin name folder)
  add_library(${name}_probe MODULE ${ARGN})
  target_link_libraries(${name}_probe PRIVATE probe_sdk self_contained)
  target_link_options(${name}_probe PRIVATE LINKER:-z,defs,--version-script=${PROJECT_SOURCE_DIR}/probes/sdk/exports.map)
  set_target_properties(${name}_probe PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

# add_probe(NAME SOURCE...): a built-in probe. Its code is a library too, for the unit tests.
function(add_probe name)
  add_library(${name}_checks STATIC ${ARGN})
  target_link_libraries(${name}_checks PUBLIC probe_support)
  add_plugin(${name} ${private_build_dir}/probes plugin.cpp)
  target_link_libraries(${name}_probe PRIVATE ${name}_checks)
  install(TARGETS ${name}_probe LIBRARY DESTINATION ${private_dir}/probes)
endfunction()

# use_private_runtime(TARGET PATH_TO_RUNTIME): the target's libraries win over LD_LIBRARY_PATH, where a conda
# environment may have put an older libstdc++. DT_RPATH does that; it names a folder of links to just those libraries.
function(use_private_runtime target path)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${path}")
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -DFILE=$<TARGET_FILE:${target}> -DFOLDER=${private_build_dir}/runtime
            -P ${PROJECT_SOURCE_DIR}/cmake/LinkRuntime.cmake)
endfunction()

# Adds every subfolder that has a CMakeLists.txt, so that a new probe or test is one new folder.
function(add_each_subdirectory)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
