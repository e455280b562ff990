# What is installed beside the programs, and the Debian package that `cpack` makes of it all.
install(FILES man/holdfast.1 DESTINATION share/man/man1)
install(FILES man/holdfast-config.5 man/holdfast-policy.5 DESTINATION share/man/man5)
install(FILES share/completions/holdfast.bash DESTINATION share/bash-completion/completions RENAME holdfast)
install(FILES share/completions/holdfast.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in another folder below /usr than every other zsh does.
install(CODE "set(script \"${PROJECT_SOURCE_DIR}/share/completions/holdfast.zsh\")")
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL "${script}" DESTINATION "${CMAKE_INSTALL_PREFIX}/share/zsh/${folder}" RENAME _holdfast)
]])
install(FILES README.md SECURITY.md CONTRIBUTING.md DESTINATION share/doc/holdfast)
install(DIRECTORY docs DESTINATION share/doc/holdfast)

if(HOLDFAST_PLATFORM STREQUAL "linux")
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Holdfast maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "One gate checks every effect against policy, the kernel confines every command,
and a hash-chained log records it all.")
  # With DESTDIR the install steps see the final prefix, which the AppArmor profile needs.
  set(CPACK_SET_DESTDIR ON)
  set(CPACK_INSTALL_PREFIX /usr)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                  WORLD_READ WORLD_EXECUTE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS bubblewrap)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, git")
  include(CPack)
endif()
