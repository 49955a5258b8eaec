cmake_minimum_required(VERSION 3.21)
project(tenon VERSION 0.1.0 DESCRIPTION "A join engine for tables of any size" LANGUAGES C)

option(TENON_SQL "Build tenon sql, --when and --where (needs libpg_query and protobuf-c)" ON)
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
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes)
if(TENON_WERROR)
  add_compile_options(-Werror)
endif()
if(TENON_SANITIZE)
  # Assertions stay on, and large blocks come from malloc, where the sanitizers can watch them.
  add_compile_options(-fsanitize=${TENON_SANITIZE} -fno-sanitize-recover=all -O1 -UNDEBUG -DTN_SANITIZED)
  add_link_options(-fsanitize=${TENON_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c)
if(NOT TENON_SQL)
  list(FILTER engine_sources EXCLUDE REGEX "/src/(sql|session)/[^/]*$")
endif()
add_library(tenon_engine STATIC ${engine_sources})
target_include_directories(tenon_engine PUBLIC include PRIVATE src)
target_include_directories(tenon_engine SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(tenon_engine PRIVATE TN_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenon_engine PUBLIC Threads::Threads m)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(tenon ${cli_sources})
target_link_libraries(tenon PRIVATE tenon_engine)

if(TENON_SQL)
  # Static where possible, and at a fixed address: loading and relocating the parser's tables would
  # slow every start, also that of a join.
  find_path(PG_QUERY_INCLUDE_DIR pg_query/pg_query.pb-c.h REQUIRED)
  find_library(PG_QUERY_LIBRARY NAMES libpg_query.a pg_query REQUIRED)
  find_library(PROTOBUF_C_LIBRARY NAMES libprotobuf-c.a protobuf-c REQUIRED)
  target_include_directories(tenon_engine SYSTEM PUBLIC ${PG_QUERY_INCLUDE_DIR})
  target_compile_definitions(tenon_engine PUBLIC TN_WITH_SQL)
  target_link_libraries(tenon_engine PUBLIC ${PG_QUERY_LIBRARY} ${PROTOBUF_C_LIBRARY})
  target_link_options(tenon PRIVATE -no-pie)

  # For the same reason libedit is loaded by the prompt, and not linked.
  find_path(LIBEDIT_INCLUDE_DIR editline/readline.h REQUIRED)
  target_include_directories(tenon SYSTEM PRIVATE ${LIBEDIT_INCLUDE_DIR})
  target_link_libraries(tenon PRIVATE ${CMAKE_DL_LIBS})
endif()

include(GNUInstallDirs)
install(TARGETS tenon)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(TENON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
