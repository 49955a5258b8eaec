cmake_minimum_required(VERSION 3.21)
project(tenon VERSION 0.1.0 DESCRIPTION "A join engine for tables of any size" LANGUAGES C)

option(TENON_SQL "Build tenon sql, --when and --where (needs libpg_query and protobuf-c)" ON)
option(TENON_COMPRESSION "Read and write gzip and zstd (needs ISA-L and libzstd)" ON)
option(TENON_UNICODE "Know case, accents and widths beyond ASCII (needs utf8proc)" ON)
option(TENON_LIBRARIES "Build libtenon.so and libtenon.a" ON)
option(TENON_TESTS "Build the tests (needs cmocka and Python)" OFF)
option(TENON_WERROR "Treat warnings as errors" OFF)
set(TENON_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(TENON_WERROR)
  add_compile_options(-Werror)
endif()
if(TENON_SANITIZE)
  # Assertions stay on, and large blocks come from malloc, where the sanitizers can watch them.
  add_compile_options(-fsanitize=${TENON_SANITIZE} -fno-sanitize-recover=all -O1 -UNDEBUG -DTN_SANITIZED)
  add_link_options(-fsanitize=${TENON_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

# The engine is compiled once, for the command, the libraries and the Python package. Nothing can
# replace its functions at load time, so the compiler may inline them as it would in a program.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c)
if(NOT TENON_SQL)
  list(FILTER engine_sources EXCLUDE REGEX "/src/(sql|session)/[^/]*$")
endif()
add_library(tenon_engine STATIC ${engine_sources})
set_target_properties(tenon_engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tenon_engine PRIVATE -fno-semantic-interposition)
target_include_directories(tenon_engine PUBLIC include PRIVATE src)
target_compile_definitions(tenon_engine PRIVATE TN_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenon_engine PUBLIC ${system_libraries})

tenon_depend(HEADER xxhash.h)
if(TENON_SQL)
  tenon_depend(HEADER pg_query/pg_query.pb-c.h LIBRARY pg_query)
  tenon_depend(HEADER protobuf-c/protobuf-c.h LIBRARY protobuf-c)
  target_compile_definitions(tenon_engine PUBLIC TN_WITH_SQL)
endif()
if(TENON_COMPRESSION)
  tenon_depend(HEADER zstd.h LIBRARY zstd)
  tenon_depend(HEADER isa-l/igzip_lib.h) # src/io/isal.c loads the library
  target_compile_definitions(tenon_engine PUBLIC TN_WITH_COMPRESSION)
endif()
if(TENON_UNICODE)
  tenon_depend(HEADER utf8proc.h LIBRARY utf8proc)
  target_compile_definitions(tenon_engine PUBLIC TN_WITH_UNICODE)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tenon ${cli_sources})
target_link_libraries(tenon PRIVATE tenon_engine)
if(TENON_SQL)
  # At a fixed address: relocating the parser's tables would slow every start, also that of a join.
  target_link_options(tenon PRIVATE -no-pie)
  # For the same reason libedit is loaded by the prompt, and not linked.
  find_path(LIBEDIT_INCLUDE_DIR editline/readline.h REQUIRED)
  target_include_directories(tenon SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIR})
endif()

if(TENON_LIBRARIES)
  include(cmake/libraries.cmake)
endif()
include(cmake/install.cmake)

if(TENON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
