# What is installed beside the libraries, and the Debian package of it all.

install(TARGETS tenon)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md")

# The command itself makes these, from its table of options, so it has to be able to run here.
function(tenon_install_printed path arguments)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH folder)
  set(file ${PROJECT_BINARY_DIR}/CMakeFiles/${name})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:tenon>\" ${arguments} OUTPUT_FILE \"${file}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${folder})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  tenon_install_printed(${CMAKE_INSTALL_MANDIR}/man1/tenon.1 manual)
  tenon_install_printed(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/tenon "completion bash")
  tenon_install_printed(${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_tenon "completion zsh")
endif()

set(CPACK_GENERATOR DEB)
# Without the Parquet module, as Debian has no libparquet for it to depend on.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} tenon Unspecified /)
set(CPACK_PACKAGE_CONTACT "The tenon authors")
set(CPACK_PACKAGE_DESCRIPTION "The tenon command, and libtenon with its development files.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(TENON_COMPRESSION)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libisal2) # loaded on first use, so no tool can tell
endif()
if(TENON_SQL)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libedit2) # loaded by the prompt, so no tool can tell
endif()
include(CPack)
