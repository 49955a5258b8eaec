# engine/ holds white-box tests in C; command/ drives the built command from Python.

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

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(source IN LISTS command_tests)
  cmake_path(GET source STEM name)
  add_test(NAME command/${name} COMMAND Python3::Interpreter -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(command/${name} PROPERTIES
                       ENVIRONMENT "TENON=$<TARGET_FILE:tenon>;TENON_SANITIZE=${TENON_SANITIZE}")
endforeach()

# Without their data these do nothing, and CTest should list them as skipped rather than passed.
set_tests_properties(command/test_spectrum command/test_select5
                     PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=")
