# The engine as it is shipped, with its calls to the system sent through injector.c.
add_executable(faults arrow_rows.c injector.c inputs.c main.c scenarios.c trial.c verdict.c)
target_include_directories(faults PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faults PRIVATE tenon_engine)
if(TENON_PARQUET AND NOT TENON_SANITIZE) # A sanitizer needs the C++ library from the start.
  add_dependencies(faults tenon_parquet)
  target_compile_definitions(faults PRIVATE PARQUET_DIR="${PROJECT_BINARY_DIR}")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS injector.c)
file(STRINGS injector.c wrappers REGEX "^WRAP\\(")
string(REGEX MATCHALL "WRAP\\([a-z0-9_]+" wrappers "${wrappers}")
list(TRANSFORM wrappers REPLACE "WRAP\\(" "LINKER:--wrap=")
target_link_options(faults PRIVATE ${wrappers})

add_test(NAME faults/sweep COMMAND faults)
