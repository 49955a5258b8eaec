# The Parquet module, which src/io/parquet/load.c looks for. TENON_PARQUET is the prefix of an
# installation of Apache Arrow, such as a conda environment.

enable_language(CXX)
find_path(parquet_headers parquet/arrow/reader.h HINTS ${TENON_PARQUET}/include NO_CACHE REQUIRED)
find_library(parquet_library parquet HINTS ${TENON_PARQUET}/lib NO_CACHE REQUIRED)
find_library(arrow_library arrow HINTS ${TENON_PARQUET}/lib NO_CACHE REQUIRED)
cmake_path(GET arrow_library PARENT_PATH arrow_dir)

# A wheel is too small for copies, and mostly shares Arrow with pyarrow.
find_program(patchelf patchelf NO_CACHE)
if(patchelf AND EXISTS ${TENON_PARQUET}/conda-meta AND NOT SKBUILD)
  set(trim ${PROJECT_SOURCE_DIR}/scripts/trim-arrow)
  set(trimmed ${PROJECT_BINARY_DIR}/arrow)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${trim} ${arrow_library})
  file(SHA1 ${trim} script_sum)
  file(SHA1 ${arrow_library} arrow_sum)
  set(stamp ${trimmed}/${script_sum}-${arrow_sum})
  if(NOT EXISTS ${stamp})
    execute_process(COMMAND ${trim} ${arrow_dir} ${trimmed} ${CMAKE_CXX_COMPILER} RESULT_VARIABLE failed)
    if(NOT failed)
      file(TOUCH ${stamp})
    endif()
  endif()
  if(EXISTS ${stamp})
    set(parquet_library ${trimmed}/libtenon-parquet.so)
    set(arrow_library ${trimmed}/libtenon-arrow.so)
    set_source_files_properties(modules/parquet/module.cc modules/parquet/overrides.cc
                                PROPERTIES COMPILE_DEFINITIONS TN_TRIMMED_ARROW)
  else()
    message(WARNING "Arrow's libraries could not be trimmed, and will be slow to load")
  endif()
endif()

file(GLOB parquet_sources CONFIGURE_DEPENDS modules/parquet/*.cc)
add_library(tenon_parquet MODULE ${parquet_sources})
add_dependencies(tenon tenon_parquet)
target_compile_features(tenon_parquet PRIVATE cxx_std_20)
target_compile_options(tenon_parquet PRIVATE -g1) # Arrow's types would double the time to compile
target_compile_options(tenon_parquet PRIVATE -ftree-vectorize) # also loops of unknown length
target_include_directories(tenon_parquet PRIVATE src)
target_include_directories(tenon_parquet SYSTEM PRIVATE ${parquet_headers})
target_link_libraries(tenon_parquet PRIVATE ${parquet_library} ${arrow_library} pthread)
set_target_properties(tenon_parquet PROPERTIES PREFIX "" OUTPUT_NAME tenon-parquet
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

find_library(isal_library isal NO_CACHE)
if(TENON_COMPRESSION AND isal_library)
  set_property(SOURCE modules/parquet/overrides.cc APPEND PROPERTY COMPILE_DEFINITIONS TN_WITH_ISAL)
  target_link_libraries(tenon_parquet PRIVATE ${isal_library})
  # CMake ends a search path that it will rewrite with an empty entry, which means the current folder.
  cmake_path(GET parquet_library PARENT_PATH parquet_dir)
  cmake_path(GET isal_library PARENT_PATH isal_dir)
  set_target_properties(tenon_parquet PROPERTIES BUILD_RPATH "${parquet_dir};${isal_dir}")
endif()

# conda-forge's Snappy calls its innermost helpers through the PLT, and decompresses more slowly
# than Debian's. Compression stays with Arrow's, so the output is the same either way.
set(own_snappy -Wl,--version-script=${PROJECT_SOURCE_DIR}/modules/parquet/exports.map
               -Wl,--undefined=_ZN6snappy13RawUncompressEPKcmPc)
find_library(snappy_archive libsnappy.a NO_CACHE)
if(snappy_archive)
  include(CheckSourceCompiles) # Not every system's archive can go into a shared object.
  set(CMAKE_REQUIRED_LIBRARIES ${snappy_archive})
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared ${own_snappy})
  check_source_compiles(CXX "int main() {}" TENON_SNAPPY_LINKS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()
if(snappy_archive AND TENON_SNAPPY_LINKS)
  target_link_libraries(tenon_parquet PRIVATE ${snappy_archive})
  target_link_options(tenon_parquet PRIVATE ${own_snappy})
endif()

if(TENON_SANITIZE)
  # A C program has no run time for this check, and the sanitizer looks for __cxa_throw at start.
  target_compile_options(tenon_parquet PRIVATE -fno-sanitize=vptr)
  target_link_libraries(tenon PRIVATE -Wl,--no-as-needed ${arrow_library})
endif()

if(SKBUILD)
  # One copy for the extension and one for the command. Both use Arrow where it is.
  set_target_properties(tenon_parquet PROPERTIES INSTALL_RPATH ${arrow_dir})
  install(TARGETS tenon_parquet DESTINATION tenon COMPONENT wheel)
  install(TARGETS tenon_parquet DESTINATION ${SKBUILD_DATA_DIR}/lib/tenon COMPONENT wheel)
else()
  # Arrow's libraries are installed with the module, which then outlives their environment.
  set_target_properties(tenon_parquet PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS tenon_parquet
          RUNTIME_DEPENDENCIES POST_EXCLUDE_REGEXES "^(/usr)?/lib"
          LIBRARY DESTINATION lib/tenon COMPONENT parquet)
  if(TARGET tenon_python)
    file(CREATE_LINK ../../tenon-parquet.so ${PROJECT_BINARY_DIR}/python/tenon/tenon-parquet.so SYMBOLIC)
  endif()
endif()
