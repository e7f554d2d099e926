mantlet_module(webhooks
  SOURCES
    announcement.cpp
    attempt.cpp
    courier.cpp
    deliveries.cpp
    endpoint.cpp
    follower.cpp
    queue.cpp
    records.cpp
    repair.cpp
    service.cpp
  USES gate net)

mantlet_test(webhooks SOURCES webhooks_test.cpp LIBRARIES mantlet_webhooks)
