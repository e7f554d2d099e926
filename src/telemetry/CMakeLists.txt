mantlet_module(telemetry
  SOURCES
    census.cpp
    event_metrics.cpp
    event_spans.cpp
    exporter.cpp
    log.cpp
    metrics.cpp
    otlp.cpp
    process_metrics.cpp
    telemetry.cpp
    trace_context.cpp
    trace_settings.cpp
  USES document gate net output)
set_source_files_properties(otlp.cpp process_metrics.cpp trace_settings.cpp
  PROPERTIES COMPILE_DEFINITIONS MANTLET_VERSION="${PROJECT_VERSION}")

mantlet_test(telemetry SOURCES metrics_test.cpp trace_context_test.cpp LIBRARIES mantlet_telemetry)
