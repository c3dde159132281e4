# All that `cmake --install` copies. No installed file holds the prefix, so a prefix can be moved.

add_custom_target(installable)
add_dependencies(installable fiber fiber_embed)

set_target_properties(fiber PROPERTIES EXPORT_NAME program)
install(TARGETS fiber fiber_embed EXPORT fiber-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY tools/embed/include/ TYPE INCLUDE)

# Each keeps its path in the repository, which toolchain::data_path and the manual's links rely on.
foreach(folder configs docs examples rtl workloads tb/cosim/shim tb/silicon tools/compiler/include)
  install(DIRECTORY ${folder}/ DESTINATION ${FIBER_DATA_DESTINATION}/${folder}
          PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE
          REGEX "/tb/silicon/(harness|CMakeLists.txt|[^/]*\\.[ch]pp)$" EXCLUDE)
endforeach()
install(FILES README.md DESTINATION ${FIBER_DATA_DESTINATION})

set(generated ${PROJECT_BINARY_DIR}/to-install)
set(package_destination ${CMAKE_INSTALL_LIBDIR}/cmake/fiber)
fiber_path_to_data(data_from_package ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/fiber)
configure_file(cmake/package/fiber-config.cmake.in ${generated}/fiber-config.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${generated}/fiber-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT fiber-targets NAMESPACE fiber:: DESTINATION ${package_destination})
install(FILES ${generated}/fiber-config.cmake ${generated}/fiber-config-version.cmake
        DESTINATION ${package_destination})

fiber_path_to_data(data_from_documents ${CMAKE_INSTALL_FULL_DOCDIR})
file(CREATE_LINK ${data_from_documents}/docs ${generated}/manual SYMBOLIC)
install(FILES cmake/package/copyright ${generated}/manual TYPE DOC)
install(FILES LICENSE DESTINATION ${FIBER_DATA_DESTINATION})

configure_file(cmake/package/fiber.1.in ${generated}/fiber.1 @ONLY)
execute_process(COMMAND gzip -9 --no-name --keep --force ${generated}/fiber.1 COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${generated}/fiber.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
