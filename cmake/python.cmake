# The Python package. In a wheel it comes with the command; otherwise it is laid out in the build
# directory's python/, which can go on PYTHONPATH.

if(TENON_PYTHON)
  set(Python_EXECUTABLE ${TENON_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
add_library(tenon_python MODULE ${extension_sources})
tenon_embed_engine(tenon_python PyInit__core)
target_include_directories(tenon_python PRIVATE include)
target_link_libraries(tenon_python PRIVATE Python::Module)
target_compile_definitions(tenon_python PRIVATE Py_LIMITED_API=0x030b0000)
set_target_properties(tenon_python PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY python/tenon)

if(SKBUILD)
  install(TARGETS tenon_python DESTINATION tenon COMPONENT wheel)
  install(TARGETS tenon DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
else()
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/tenon/*)
  list(FILTER package_files EXCLUDE REGEX __pycache__)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/tenon)
  foreach(name IN LISTS package_files)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
  endforeach()
endif()

# A wheel gets the Parquet module if a recent libparquet is at hand: in the environment that builds
# it, or where `make parquet` has put it.
if(SKBUILD AND TENON_PARQUET STREQUAL "")
  include(CheckLanguage)
  check_language(CXX)
  file(REAL_PATH ${Python_EXECUTABLE} interpreter)
  cmake_path(SET python_prefix NORMALIZE ${interpreter}/../..)
  foreach(prefix ${python_prefix} ${PROJECT_SOURCE_DIR}/build/env/parquet ${PROJECT_SOURCE_DIR}/build/env/dev)
    file(GLOB version ${prefix}/include/parquet/parquet_version.h)
    if(version AND CMAKE_CXX_COMPILER AND NOT TENON_PARQUET)
      file(STRINGS ${version} version REGEX "define PARQUET_VERSION_MAJOR")
      string(REGEX MATCH "[0-9]+" version ${version})
      if(version GREATER_EQUAL 25)
        set(TENON_PARQUET ${prefix})
      endif()
    endif()
  endforeach()
endif()
