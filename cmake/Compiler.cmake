# Language, warnings and hardening.
include(CheckCCompilerFlag)
include(CheckPIESupported)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
check_pie_supported()

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64 HOLDFAST_VERSION="${PROJECT_VERSION}")
add_compile_options(-fstack-protector-strong -ffunction-sections -fdata-sections)
include_directories(${PROJECT_SOURCE_DIR}/src)

set(HOLDFAST_WARNINGS -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(HOLDFAST_WERROR)
  list(APPEND HOLDFAST_WARNINGS -Werror)
endif()

if(NOT APPLE)
  foreach(flag -fstack-clash-protection -fcf-protection)
    string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
    check_c_compiler_flag("-Werror ${flag}" ${supported})
    if(${supported})
      add_compile_options(${flag})
    endif()
  endforeach()
  # The last two keep libraries that a helper does not call out of it, and so out of each command's start-up time.
  add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack LINKER:--gc-sections LINKER:--as-needed)
endif()

if(HOLDFAST_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(HOLDFAST_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # gcc's name for a sanitizer build, which clang lacks.
  add_compile_definitions($<$<C_COMPILER_ID:Clang,AppleClang>:__SANITIZE_ADDRESS__=1>)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endif()
