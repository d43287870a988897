# Turns a staged installation into one that needs nothing from the machine that it is unpacked on.
set(private ${prefix}/lib/accelvitals)
find_program(DPKG_QUERY dpkg-query)

function(bundle source destination)
  file(REAL_PATH ${source} real)
  file(REMOVE ${destination})
  file(COPY_FILE ${real} ${destination})
  if(DPKG_QUERY)
    get_filename_component(name ${real} NAME)
    execute_process(COMMAND ${DPKG_QUERY} --search "*-linux-gnu/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    credit("${package}")
  endif()
endfunction()

file(MAKE_DIRECTORY ${private}/glibc ${prefix}/libexec)
file(GLOB links ${private}/runtime/*)
foreach(link IN LISTS links)
  bundle(${link} ${link})
endforeach()

# The build's glibc, since a GPU node's is often older. Vendor libraries ask for the last five.
execute_process(COMMAND ldd ${private}/accelvitals-worker OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "/[^ \t]*/ld-linux[^ ]*" loader "${listing}")
string(REGEX MATCH "(/[^ \t]*)/libc\\.so\\.6" _ "${listing}")
set(glibc_folder ${CMAKE_MATCH_1})
bundle(${loader} ${private}/glibc/ld.so)
foreach(name libc.so.6 libm.so.6 libdl.so.2 librt.so.1 libpthread.so.0 libutil.so.1)
  bundle(${glibc_folder}/${name} ${private}/glibc/${name})
endforeach()

file(RENAME ${prefix}/bin/accelvitals ${prefix}/libexec/accelvitals)
file(COPY_FILE ${CPACK_ACCELVITALS_LAUNCHER} ${prefix}/bin/accelvitals)
