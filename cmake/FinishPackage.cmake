# Runs on the staged files of each package, before they are packed.
include(${CMAKE_CURRENT_LIST_DIR}/WriteUnit.cmake)

if(CPACK_GENERATOR STREQUAL TGZ)
  write_unit(/opt/accelvitals ${CPACK_TEMPORARY_DIRECTORY}/lib/systemd/system)
  include(${CMAKE_CURRENT_LIST_DIR}/MakeRelocatable.cmake)
elseif(CPACK_GENERATOR STREQUAL DEB)
  set(prefix ${CPACK_TEMPORARY_DIRECTORY}/usr)
  write_unit(/usr ${prefix}/lib/systemd/system)
  file(COPY ${prefix}/share/accelvitals/config.yaml DESTINATION ${CPACK_TEMPORARY_DIRECTORY}/etc/accelvitals)
  execute_process(COMMAND gzip -9n ${prefix}/share/man/man1/accelvitals.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
