mantlet_module(api
  SOURCES
    audit_pages.cpp
    blocking_run.cpp
    caller.cpp
    cell_timeline.cpp
    change_feed.cpp
    commands.cpp
    config.cpp
    configured_tools.cpp
    configured_webhooks.cpp
    database_secrets.cpp
    decision_watch.cpp
    decisions.cpp
    doctor.cpp
    durable_guard.cpp
    fenced_execution.cpp
    file_pages.cpp
    guard.cpp
    guard_options.cpp
    host.cpp
    joint_records.cpp
    kept_results.cpp
    key_file.cpp
    mcp_inventory.cpp
    mcp_servers.cpp
    mcp_site.cpp
    mcp_tools.cpp
    open_execution.cpp
    operations.cpp
    paging.cpp
    pasting.cpp
    policy_files.cpp
    policy_views.cpp
    proxy/identity.cpp
    proxy/methods.cpp
    proxy/own_filter.cpp
    proxy/replies.cpp
    proxy/requests.cpp
    proxy/target.cpp
    private_sandboxes.cpp
    program_names.cpp
    replica_patrol.cpp
    replies.cpp
    run_bodies.cpp
    run_patrol.cpp
    run_turns.cpp
    run_views.cpp
    runner.cpp
    sandbox_doctor.cpp
    sandbox_service.cpp
    sandbox_settings.cpp
    served_runs.cpp
    server_state.cpp
    shared_engine.cpp
    sign_ins.cpp
    snapshots.cpp
    state.cpp
    store_doctor.cpp
    tokens.cpp
    tool_warnings.cpp
    upkeep/backups.cpp
    upkeep/checkup.cpp
    upkeep/drafts.cpp
    upkeep/migration.cpp
    upkeep/pruning.cpp
    upkeep/retention.cpp
    upkeep/rotation.cpp
    variables.cpp
  USES gate jail run sandbox tools webhooks)
target_link_libraries(mantlet_api PUBLIC dl)
target_compile_definitions(mantlet_api PRIVATE MANTLET_PRIVATE_DIR="${MANTLET_PRIVATE_DIR}")

# libmantlet.so has copies of its own, so the archives must hold these apart from the rest.
set_source_files_properties(runner.cpp ../value/json.cpp DIRECTORY . ../value
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT MANTLET_SANITIZE)
  # libmantlet.so exports include/mantlet and nothing else.
  add_library(mantlet SHARED runner.cpp ../value/json.cpp)
  target_link_libraries(mantlet PRIVATE mantlet_api)
  target_include_directories(mantlet INTERFACE $<INSTALL_INTERFACE:include>)
  target_compile_features(mantlet INTERFACE cxx_std_20)
  set_target_properties(mantlet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  mantlet_shipped(mantlet RPATH "$ORIGIN/mantlet")
endif()

mantlet_test(api
  SOURCES guarded_runner_test.cpp runner_test.cpp
  LIBRARIES mantlet_api mantlet_test_scratch mantlet_test_workers)
target_include_directories(api_test SYSTEM PRIVATE ${CMAKE_PREFIX_PATH}/libpq/include)
mantlet_test(state SOURCES state_test.cpp LIBRARIES mantlet_api mantlet_test_scratch)
