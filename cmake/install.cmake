# What is installed beside the libraries, and the Debian package of it all.

install(TARGETS tenon)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN "*.md")

set(CPACK_GENERATOR DEB)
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
