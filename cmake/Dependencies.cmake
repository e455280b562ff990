# Every library comes from the system.
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(GIT2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(MD4C REQUIRED IMPORTED_TARGET md4c)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
  set(HOLDFAST_SECCOMP PkgConfig::SECCOMP)
endif()

# Debian ships no pkg-config file for mbedTLS, and version 4 renamed the library.
find_path(PSA_INCLUDE_DIR psa/crypto.h)
find_library(PSA_LIBRARY NAMES tfpsacrypto mbedcrypto)
if(NOT PSA_INCLUDE_DIR OR NOT PSA_LIBRARY)
  message(FATAL_ERROR "mbedTLS was not found. Install its development package, or let scripts/run do it.")
endif()
add_library(Crypto::PSA UNKNOWN IMPORTED)
set_target_properties(Crypto::PSA PROPERTIES IMPORTED_LOCATION ${PSA_LIBRARY}
                                             INTERFACE_INCLUDE_DIRECTORIES ${PSA_INCLUDE_DIR})

# For the Evidence Pack: "name=version," for each.
set(library_versions "")
foreach(library CJSON CURL GIT2 MD4C NCURSES PCRE2 SECCOMP UTF8PROC)
  if(${library}_VERSION)
    string(TOLOWER ${library} name)
    string(APPEND library_versions "${name}=${${library}_VERSION},")
  endif()
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/libraries.h
     CONTENT "#define HOLDFAST_LIBRARIES \"${library_versions}\"\n")
