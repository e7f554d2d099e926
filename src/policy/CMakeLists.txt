mantlet_module(policy
  SOURCES action_shape.cpp clause_reader.cpp conditions.cpp decide.cpp decision.cpp
          embedded_tests.cpp equality.cpp explain.cpp file_paths.cpp hosts.cpp misnamings.cpp
          misreadings.cpp path.cpp policy.cpp prechecks.cpp prospects.cpp reading.cpp reasoning.cpp
          risk.cpp rule.cpp rule_index.cpp settings.cpp suggest.cpp trial.cpp warnings.cpp
          yaml_writer.cpp
  USES canonical document lockfile pattern schema)

mantlet_test(policy
  SOURCES conditions_test.cpp decide_test.cpp prospects_test.cpp rule_index_test.cpp suggest_test.cpp
          warnings_test.cpp
  LIBRARIES mantlet_policy)
