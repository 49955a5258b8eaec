# How the engine's dependencies are found, and linked into programs and shared objects.

set(system_libraries m pthread ${CMAKE_DL_LIBS})

# tenon_depend(HEADER header [LIBRARY name]): makes the engine use a library. It is linked
# statically where possible, since each shared one would slow every start. A library comes before
# those that it needs.
function(tenon_depend)
  cmake_parse_arguments(PARSE_ARGV 0 the "" "HEADER;LIBRARY" "")
  string(MAKE_C_IDENTIFIER ${the_HEADER} id)
  find_path(TENON_${id}_DIR ${the_HEADER} REQUIRED)
  target_include_directories(tenon_engine SYSTEM PUBLIC ${TENON_${id}_DIR})
  if(the_LIBRARY)
    find_library(TENON_${the_LIBRARY}_LIBRARY NAMES lib${the_LIBRARY}.a ${the_LIBRARY} REQUIRED)
    target_link_libraries(tenon_engine PUBLIC ${TENON_${the_LIBRARY}_LIBRARY})
    set_property(GLOBAL APPEND PROPERTY tenon_dependencies ${the_LIBRARY})
  endif()
endfunction()

# Sorts the dependencies into the paths of the archives that can become part of a shared object,
# and the names of the others.
function(tenon_sort_dependencies archives_out names_out)
  get_property(dependencies GLOBAL PROPERTY tenon_dependencies)
  foreach(name IN LISTS dependencies)
    set(path ${TENON_${name}_LIBRARY})
    set(failed TRUE)
    if(path MATCHES "\\.a$")
      execute_process(COMMAND ${CMAKE_C_COMPILER} -shared -o ${PROJECT_BINARY_DIR}/CMakeFiles/trial.so
                              -Wl,-z,text,--whole-archive ${path} -Wl,--no-whole-archive
                      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(failed)
      list(APPEND names ${name})
    else()
      list(APPEND archives ${path})
    endif()
  endforeach()
  set(${archives_out} ${archives} PARENT_SCOPE)
  set(${names_out} ${names} PARENT_SCOPE)
endfunction()

# tenon_embed_engine(target pattern): links the whole engine into a shared object, which exports
# only the symbols that match.
function(tenon_embed_engine target pattern)
  tenon_sort_dependencies(archives names)
  set(exports ${PROJECT_BINARY_DIR}/CMakeFiles/${target}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${pattern}; local: *; };\n")
  add_dependencies(${target} tenon_engine)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:tenon_engine>)
  target_link_libraries(${target} PRIVATE ${archives} ${names} ${system_libraries})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
endfunction()
