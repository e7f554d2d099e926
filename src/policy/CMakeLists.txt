mantlet_module(policy
  SOURCES clause_reader.cpp conditions.cpp decide.cpp decision.cpp equality.cpp file_paths.cpp
          hosts.cpp path.cpp policy.cpp prechecks.cpp reading.cpp risk.cpp rule.cpp rule_index.cpp
          settings.cpp trial.cpp
  USES canonical document lockfile pattern schema)
