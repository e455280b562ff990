# Each program holds several targets; HOLDFAST_FUZZ_TARGET picks one. See docs/testing.md.
add_custom_target(fuzzers)

function(holdfast_fuzzer name)
  add_executable(${name} ${ARGN})
  target_compile_options(${name} PRIVATE ${HOLDFAST_WARNINGS})
  target_include_directories(${name} PRIVATE .)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${HOLDFAST_MODULES})
  add_dependencies(fuzzers ${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
holdfast_fuzzer(fuzzer ${sources})

# A program of its own, because a mutator and a wrapped function apply to every target of a program.
if(HOLDFAST_PLATFORM STREQUAL "linux")
  file(GLOB sources CONFIGURE_DEPENDS linux/gate/*.c)
  holdfast_fuzzer(gate_fuzzer fuzz.c ${sources})
  target_compile_definitions(gate_fuzzer PRIVATE SEEDS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/linux/gate/seeds")
  # It runs at every allocation. Instrumented, it would take much of the time and feed the search with noise.
  set_source_files_properties(linux/gate/ownership.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")

  # The workers run inside the fuzzer, each with its `main` under another name.
  foreach(worker store tree launcher net mcp records catalog)
    get_target_property(main holdfast-${worker} SOURCES)
    list(FILTER main INCLUDE REGEX "/program/main\\.c$")
    target_sources(gate_fuzzer PRIVATE ${main})
    set_source_files_properties(${main} PROPERTIES COMPILE_OPTIONS "-Dmain=${worker}_main;-Wno-missing-prototypes")
  endforeach()

  # Each function that the fuzzer defines as __wrap_NAME takes the place of NAME.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  foreach(source ${sources})
    file(READ ${source} text)
    string(REGEX MATCHALL "__wrap_[a-z_]+" wrapped "${text}")
    list(TRANSFORM wrapped REPLACE "^__wrap_" "LINKER:--wrap=")
    target_link_options(gate_fuzzer PRIVATE ${wrapped})
  endforeach()
endif()
