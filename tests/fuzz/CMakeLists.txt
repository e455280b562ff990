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
  foreach(function clock_steady_ms loop_signal psa_sign_message psa_export_public_key)
    target_link_options(gate_fuzzer PRIVATE LINKER:--wrap=${function})
  endforeach()
endif()
