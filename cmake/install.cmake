# Everything finds the rest by a relative path, so an installation can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS mantlet_program RUNTIME DESTINATION bin)
install(TARGETS mantlet-worker mantlet-interpreter mantlet-jailer mantlet-warden mantlet-entry
  DESTINATION ${MANTLET_PRIVATE_DIR})
install(DIRECTORY ${PROJECT_BINARY_DIR}/${MANTLET_PRIVATE_DIR}/python
  DESTINATION ${MANTLET_PRIVATE_DIR} PATTERN __pycache__ EXCLUDE)
install(PROGRAMS ${MANTLET_SHARED_COPIES} DESTINATION ${MANTLET_PRIVATE_DIR})
install(TARGETS mantlet EXPORT mantlet LIBRARY DESTINATION lib)
install(DIRECTORY include/mantlet DESTINATION include)
install(FILES LICENSE THIRD_PARTY_NOTICES.md DESTINATION share/doc/mantlet)
install(DIRECTORY schemas DESTINATION share/mantlet)
install(FILES src/cli/completions/mantlet.bash DESTINATION share/bash-completion/completions
  RENAME mantlet)
install(FILES src/cli/completions/mantlet.zsh DESTINATION share/zsh/site-functions RENAME _mantlet)
install(FILES src/cli/completions/mantlet.fish DESTINATION share/fish/vendor_completions.d)

install(EXPORT mantlet NAMESPACE mantlet:: FILE mantletConfig.cmake DESTINATION lib/cmake/mantlet)
write_basic_package_version_file(mantletConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mantletConfigVersion.cmake DESTINATION lib/cmake/mantlet)
