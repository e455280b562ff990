# One program holds every target; HOLDFAST_FUZZ_TARGET picks one. See scripts/fuzz.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fuzzer ${sources})
target_compile_options(fuzzer PRIVATE ${HOLDFAST_WARNINGS})
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE hf_gate hf_agent hf_evidence hf_sandbox hf_http hf_provider hf_tools hf_panes)
