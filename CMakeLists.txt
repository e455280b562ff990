cmake_minimum_required(VERSION 3.16)
project(holdfast VERSION 0.2.0 LANGUAGES C DESCRIPTION "A terminal coding agent whose controls hold against a hostile model")

option(BUILD_TESTING "Build the unit tests" ON)
option(HOLDFAST_WERROR "Treat compiler warnings as errors" OFF)
option(HOLDFAST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HOLDFAST_FUZZ "Also build the fuzzers of tests/fuzz; implies HOLDFAST_SANITIZE, and needs clang" OFF)
if(HOLDFAST_FUZZ)
  set(HOLDFAST_SANITIZE ON)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Modules.cmake)
include(cmake/Themes.cmake)
include(cmake/AppArmor.cmake)

# One static library for each module, so that tests/e2e/test_layering.py can see what each one calls. The build tree has
# the install tree's shape, so a program finds its helpers and data the same way in both.

# core: the library that all share, what decides, and the gate.
holdfast_module(base src/core/base LINKS PkgConfig::CJSON Crypto::PSA Iconv::Iconv m)
if(HOLDFAST_SANITIZE)
  # Tests spend most of their time in these few loops. Optimising the other modules would cost more than it saves.
  target_compile_options(hf_base PRIVATE -O1)
endif()
holdfast_module(proto src/core/proto LINKS hf_base)
holdfast_module(os src/core/os LINKS hf_proto Threads::Threads)
holdfast_module(confine src/core/os/confine LINKS hf_os ${HOLDFAST_SECCOMP})
holdfast_module(policy src/core/decide/policy LINKS hf_proto PkgConfig::PCRE2 PkgConfig::UTF8PROC)
holdfast_module(audit src/core/decide/audit LINKS hf_os)
holdfast_module(decide src/core/decide LINKS hf_policy hf_audit)
holdfast_module(store src/core/store src/core/store/policy LINKS hf_policy hf_audit)
holdfast_folders(gate_folders src/core/gate)
holdfast_module(gate ${gate_folders} LINKS hf_decide hf_store)
holdfast_program(holdfast-gate libexec/holdfast src/core/gate/program LINKS hf_gate)
holdfast_program(holdfast-store libexec/holdfast src/core/store/program LINKS hf_store)

# sandbox: files and processes.
holdfast_module(workspace src/sandbox/tree/workspace LINKS hf_os hf_policy)
holdfast_module(plan src/sandbox/plan LINKS hf_workspace)
holdfast_folders(tree_folders src/sandbox/tree)
list(FILTER tree_folders EXCLUDE REGEX "/workspace$")
holdfast_module(tree ${tree_folders} LINKS hf_plan hf_workspace hf_decide hf_store hf_confine)
holdfast_module(sandbox src/sandbox/launch src/sandbox/probe LINKS hf_plan hf_confine)
holdfast_program(holdfast-tree libexec/holdfast src/sandbox/tree/program LINKS hf_tree)
holdfast_program(holdfast-launcher libexec/holdfast src/sandbox/launch/program LINKS hf_sandbox)
holdfast_program(holdfast-sandbox libexec/holdfast src/sandbox/helper LINKS hf_sandbox ${HOLDFAST_SECCOMP})
holdfast_program(holdfast-reader libexec/holdfast src/sandbox/reader LINKS hf_confine PkgConfig::PCRE2)
holdfast_program(holdfast-git libexec/holdfast src/sandbox/reader/git src/sandbox/reader/git/carry
                 LINKS hf_workspace hf_confine PkgConfig::GIT2 ${HOLDFAST_SECCOMP})

# net: sockets.
holdfast_module(http src/net/http LINKS hf_store PkgConfig::CURL)
holdfast_module(net src/net/worker LINKS hf_http hf_decide)
holdfast_module(sinks src/net/sinks LINKS hf_http hf_store)
holdfast_program(holdfast-net libexec/holdfast src/net/worker/program LINKS hf_net hf_confine)
holdfast_program(holdfast-sinks libexec/holdfast src/net/sinks/program LINKS hf_sinks hf_confine)

# tools: nothing but a channel.
holdfast_module(agent src/tools/agent LINKS hf_os)
holdfast_module(provider src/tools/providers LINKS hf_proto)
holdfast_module(tools src/tools/builtin LINKS hf_proto)
holdfast_module(mcp src/tools/mcp LINKS hf_store)
holdfast_program(holdfast-agent libexec/holdfast src/tools/agent/program LINKS hf_agent hf_tools hf_provider hf_confine)
holdfast_program(holdfast-mcp libexec/holdfast src/tools/mcp/program LINKS hf_mcp hf_confine)

# ui: the terminal, and the person's own records.
holdfast_module(text src/ui/text LINKS hf_base PkgConfig::UTF8PROC PkgConfig::MD4C PkgConfig::GIT2)
holdfast_module(view src/ui/view LINKS hf_proto hf_text)
holdfast_module(catalog src/ui/catalog LINKS hf_proto)
holdfast_module(panes src/ui/panes LINKS hf_view hf_catalog)
holdfast_embed_themes(hf_panes)
holdfast_module(records src/ui/records LINKS hf_store hf_text)
holdfast_module(term src/ui/term LINKS hf_panes hf_records PkgConfig::NCURSES)
holdfast_module(headless src/ui/headless LINKS hf_store hf_view)
holdfast_module(screen src/ui/screen LINKS hf_term hf_headless)
holdfast_module(editor src/ui/editor LINKS hf_os)
holdfast_module(evidence src/ui/evidence LINKS hf_decide hf_store)
target_include_directories(hf_evidence PRIVATE ${PROJECT_BINARY_DIR}/generated)
holdfast_module(demo src/ui/demo LINKS hf_os)
holdfast_module(cli src/ui/cli LINKS hf_text hf_evidence hf_records)
holdfast_module(watch src/ui/watch LINKS hf_cli)
holdfast_module(probe src/ui/probe LINKS hf_cli hf_confine)
holdfast_program(holdfast-screen libexec/holdfast src/ui/screen/program LINKS hf_screen hf_confine)
holdfast_program(holdfast-records libexec/holdfast src/ui/records/program LINKS hf_records hf_confine)
holdfast_program(holdfast-catalog libexec/holdfast src/ui/catalog/program LINKS hf_catalog hf_store hf_confine)
holdfast_program(holdfast-editor libexec/holdfast src/ui/editor/program LINKS hf_editor)
holdfast_program(holdfast-probe libexec/holdfast src/ui/probe/program LINKS hf_probe)

# The Evidence Pack names each of the programs above.
string(REPLACE ";" "\", \"" helper_names "${HOLDFAST_PROGRAMS}")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/helpers.h CONTENT "#define HOLDFAST_HELPERS \"${helper_names}\"\n")
holdfast_program(holdfast bin src/ui/program LINKS hf_cli hf_watch hf_headless hf_demo hf_confine)

configure_file(share/policy.schema.json share/holdfast/policy.schema.json COPYONLY)
install(FILES share/policy.schema.json DESTINATION share/holdfast)
include(cmake/Package.cmake)

if(HOLDFAST_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
