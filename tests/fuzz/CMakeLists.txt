# The fuzz targets, which only `make fuzz` builds: it has the engine instrumented for libFuzzer.
# Other builds know of them for the sake of the lint.

add_library(fuzz_rig OBJECT EXCLUDE_FROM_ALL rig.c)
target_include_directories(fuzz_rig PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_rig PUBLIC tenon_engine)
target_compile_options(fuzz_rig PUBLIC -Werror=implicit-function-declaration)

foreach(name csv index sql)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_rig)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_sources(fuzz_sql PRIVATE sql_mutator.c)
