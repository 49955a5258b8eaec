# libtenon.so and libtenon.a, which show no symbol but tenon_*, and the files that describe them.

add_library(tenon_shared SHARED)
tenon_embed_engine(tenon_shared "tenon_*")
# Until 1.0, a minor version may change the interface.
set_target_properties(tenon_shared PROPERTIES
                      OUTPUT_NAME tenon LINKER_LANGUAGE C VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# An archive cannot hide what its members share. So the engine and its dependencies are linked into
# one member, whose other symbols are then made local.
tenon_sort_dependencies(archives static_needs)
list(APPEND static_needs ${system_libraries})
add_custom_command(OUTPUT libtenon.o
                   COMMAND ${CMAKE_LINKER} -r -o libtenon.o --whole-archive $<TARGET_FILE:tenon_engine>
                           --no-whole-archive ${archives}
                   COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=tenon_* libtenon.o
                   DEPENDS tenon_engine VERBATIM)
add_library(tenon_static STATIC libtenon.o)
set_target_properties(tenon_static PROPERTIES OUTPUT_NAME tenon LINKER_LANGUAGE C EXPORT_NAME static)
set_target_properties(tenon_shared PROPERTIES EXPORT_NAME tenon)
target_link_libraries(tenon_static INTERFACE ${static_needs})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
install(TARGETS tenon_shared tenon_static EXPORT tenon INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT tenon NAMESPACE tenon:: FILE tenon-config.cmake DESTINATION ${package_dir})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${package_dir})

# Its paths are relative to the file, since the prefix may be chosen as late as the installation.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE headers_from_libdir)
list(JOIN static_needs " -l" static_flags)
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
