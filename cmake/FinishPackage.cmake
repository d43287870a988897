# Runs on the staged files of each package, before they are packed.
include(${CMAKE_CURRENT_LIST_DIR}/WriteUnit.cmake)

set(prefix ${CPACK_TEMPORARY_DIRECTORY})
if(CPACK_GENERATOR STREQUAL DEB)
  string(APPEND prefix /usr)
endif()

# credit(PACKAGE): ships the licence of a Debian package whose code is in this one.
function(credit package)
  set(folder ${prefix}/share/doc/accelvitals/bundled)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(MAKE_DIRECTORY ${folder})
    file(COPY_FILE /usr/share/doc/${package}/copyright ${folder}/${package}.copyright)
  endif()
endfunction()

# Headers and static libraries.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../scripts/packages/build.txt libraries REGEX "-dev$")
foreach(package IN LISTS libraries ITEMS libfmt-dev)
  credit(${package})
endforeach()

if(CPACK_GENERATOR STREQUAL TGZ)
  write_unit(/opt/accelvitals ${prefix}/lib/systemd/system)
  include(${CMAKE_CURRENT_LIST_DIR}/MakeRelocatable.cmake)
elseif(CPACK_GENERATOR STREQUAL DEB)
  write_unit(/usr ${prefix}/lib/systemd/system)
  file(COPY ${prefix}/share/accelvitals/config.yaml DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/etc/accelvitals)
  execute_process(COMMAND gzip -9n ${prefix}/share/man/man1/accelvitals.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
