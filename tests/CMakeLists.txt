# engine/ holds white-box tests in C; command/ drives the built command from Python; faults/ spoils
# calls to the system; python/ needs the packages of environment.yml; install/ uses installed copies. fuzz/ holds the targets
# of `make fuzz`.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB engine_tests CONFIGURE_DEPENDS engine/test_*.c engine/scanner_check.c)
foreach(source IN LISTS engine_tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE tenon_engine ${CMOCKA_LIBRARY})
  add_test(NAME engine/${name} COMMAND ${name})
endforeach()

add_subdirectory(fuzz)

# add_python_test(folder/name interpreter arguments...)
function(add_python_test path)
  cmake_path(GET path PARENT_PATH folder)
  add_test(NAME ${path} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set(variables TENON=$<TARGET_FILE:tenon> TENON_BUILD=${PROJECT_BINARY_DIR} TENON_SANITIZE=${TENON_SANITIZE})
  if(folder STREQUAL python)
    list(APPEND variables PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endif()
  set_tests_properties(${path} PROPERTIES ENVIRONMENT "${variables}")
endfunction()

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(source IN LISTS command_tests)
  cmake_path(GET source STEM name)
  add_python_test(command/${name} Python3::Interpreter -m unittest ${name})
endforeach()

# Without their data these do nothing, and CTest should list them as skipped rather than passed.
set_tests_properties(command/test_spectrum command/test_select5
                     PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")

# Here for the warnings and the lint. install/ builds it as its users would.
add_executable(example_join ${PROJECT_SOURCE_DIR}/examples/library/join.c)
target_link_libraries(example_join PRIVATE tenon_engine)

if(TENON_LIBRARIES AND NOT TENON_SANITIZE)
  add_python_test(install/test_c_library Python3::Interpreter -m unittest test_c_library)
endif()
if(TARGET tenon_python AND NOT TENON_SANITIZE)
  add_python_test(install/test_wheel ${TENON_PYTHON} -m unittest test_wheel)
  set_tests_properties(install/test_wheel PROPERTIES COST 100) # the longest starts first
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
elseif(TENON_PYTHON AND TENON_PARQUET)
  set(python_tests python/test_parquet.py) # which needs only the command
endif()
foreach(source IN LISTS python_tests)
  cmake_path(GET source STEM name)
  add_python_test(python/${name} ${TENON_PYTHON} -m pytest -q -p no:cacheprovider ${name}.py)
endforeach()

# Under sanitizers the extension runs the tests of Arrow, which start no other process. The run time
# must be loaded first, and find libstdc++ then. Python itself leaves memory unfreed.
if(TARGET tenon_python AND TENON_SANITIZE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE run_time OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(SET libstdcxx NORMALIZE ${TENON_PYTHON}/../../lib/libstdc++.so.6)
  if(TENON_PARQUET)
    set(page_tests test_parquet_pages.py)
  endif()
  add_python_test(python/test_arrow env LD_PRELOAD=${run_time}:${libstdcxx} ASAN_OPTIONS=detect_leaks=0
                  ${TENON_PYTHON} -m pytest -q -p no:cacheprovider --capture=sys test_arrow.py
                  test_timeline.py ${page_tests})
endif()

if(TENON_SQL AND TENON_COMPRESSION AND TENON_UNICODE)
  add_subdirectory(faults)
endif()
