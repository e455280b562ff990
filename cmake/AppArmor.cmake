# A profile names its program by path, so it is written while installing, when the prefix is known for certain.
if(HOLDFAST_PLATFORM STREQUAL "linux")
  install(CODE "set(template \"${PROJECT_SOURCE_DIR}/cmake/apparmor.in\")")
  install(CODE [[
    get_filename_component(HOLDFAST_PREFIX "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
    set(profile "${HOLDFAST_PREFIX}/share/holdfast/apparmor/holdfast")
    message(STATUS "Installing: $ENV{DESTDIR}${profile}")
    configure_file("${template}" "$ENV{DESTDIR}${profile}" @ONLY)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${profile}")
  ]])
endif()
