# Each unit/test_NAME.c is one cmocka program. They all link unit/support and every module.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
add_library(test_support STATIC ${support})
# Every program gets check.c, whose constructor keeps a forked child from running the remaining tests.
target_link_options(test_support INTERFACE "LINKER:-u,$<$<PLATFORM_ID:Darwin>:_>check_ok")
target_include_directories(test_support PUBLIC unit)
target_compile_options(test_support PUBLIC -Wall -Wextra -Wno-unused-parameter -Werror=incompatible-pointer-types
                                           -Werror=int-conversion)
target_compile_definitions(test_support PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                               HELPERS_FOLDER="${PROJECT_BINARY_DIR}/libexec/holdfast")
target_link_libraries(test_support PUBLIC ${HOLDFAST_MODULES} PkgConfig::CMOCKA)

file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
add_dependencies(test_workspace_walk holdfast-reader)
target_sources(test_literals PRIVATE ../src/sandbox/reader/literals.c)
target_link_libraries(test_literals PRIVATE PkgConfig::PCRE2)
add_dependencies(test_transaction holdfast-sandbox)
# Rewrites unit/snapshots, after a change to how the screen looks.
add_custom_target(snapshots COMMAND test_snapshots --write)

# Lands changes with nothing around them, for the tests that inject faults and for the benchmark.
add_executable(land_driver drivers/land.c)
target_link_libraries(land_driver PRIVATE test_support)
holdfast_report_to_tests(land_driver)
# The same for a draft's revisions.
add_executable(revise_driver drivers/revise.c)
target_link_libraries(revise_driver PRIVATE hf_tree)
holdfast_report_to_tests(revise_driver)
# The gate with two agents.
add_executable(two_agents_driver drivers/two_agents.c)
target_link_libraries(two_agents_driver PRIVATE hf_gate hf_cli)
holdfast_report_to_tests(two_agents_driver)
# All that scripts/e2e needs.
add_custom_target(e2e DEPENDS ${HOLDFAST_PROGRAMS} land_driver revise_driver two_agents_driver)
if(HOLDFAST_PLATFORM STREQUAL "linux")
  add_executable(bench_transaction bench/transaction.c)
  target_link_libraries(bench_transaction PRIVATE test_support)
  add_dependencies(bench_transaction holdfast-sandbox)
endif()
