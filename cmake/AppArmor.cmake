# A profile names its program by path, so it is written for the prefix that was configured.
if(HOLDFAST_PLATFORM STREQUAL "linux")
  set(profile share/holdfast/apparmor/holdfast)
  configure_file(cmake/apparmor.in ${profile} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${profile} DESTINATION share/holdfast/apparmor)
  set_source_files_properties(src/sandbox/launch/linux/remedy.c PROPERTIES
                              COMPILE_DEFINITIONS HOLDFAST_APPARMOR_PROFILE="${CMAKE_INSTALL_PREFIX}/${profile}")
endif()
