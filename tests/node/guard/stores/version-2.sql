-- token: mantlet1.UVNI_9aiopDKSHghF0b7vgiyRysr30J6RUaeBv--TRxjUkAfcI8LwEn0ry9OWYaJJcxN3Rdtwo7JNGpWLUWQstnMMvUnFRlufJBAUnjzK7FAFNU-zri5cVakK1UR_Yft8-auUmPWQ-y9cgd1RgqHtz3tLH5OldWBUV8-NECzh07aOLQ15cdnWWu9W4MYenLC613qPMQ7oQEBSYqj9Xh1dKopdmVGh_CdfA
PRAGMA application_id = 1299084396;
PRAGMA user_version = 2;
CREATE TABLE cells (
  key TEXT NOT NULL PRIMARY KEY,
  expires_at INTEGER NOT NULL,
  value TEXT NOT NULL
) STRICT;
INSERT INTO cells VALUES ('dvar:v1:counter:quota.one-read:423f438281c407f52aaefa7cd842f6a4945bd22218feb3a8def9830aa9f1ed45', 4951879351112, '{"total":1,"resetAt":1798365751086}');
INSERT INTO cells VALUES ('labels:run:d360b8fa4e4f99a5456c58e4674644db', 9223372036854775807, '["private"]');
INSERT INTO cells VALUES ('labels:session:11dd443eda997affbcab3cac10c01532c4aaf6e24f258fc0055fcabe5dea2fe5', 9223372036854775807, '["private"]');
CREATE INDEX cells_by_expiry ON cells (expires_at);
CREATE TABLE approvals (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  call_key TEXT NOT NULL,
  scope_key TEXT NOT NULL,
  run_id TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL
, tenant TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO approvals VALUES (1, '98aa3593-885f-4f52-873c-74649525e5a4', '488289cc8db2e1517adc354b185ef515d89e59e4d09d91b79b84ed2aea58aa62', '', 'd360b8fa4e4f99a5456c58e4674644db', 'pending', 1798279351088, 4951879351113, '{"fingerprint":"9daa1d2079afadafc350d334de1359132e74ccb0d37996c6464a2aaa6b99b936","subject":{"tool":"shop.pay","serverId":"shop","toolName":"pay","actionId":"d360b8fa4e4f99a5456c58e4674644db:2:7637c0cca75dbdb4","arguments":{"cents":300},"args":[{"cents":300}],"principal":{"id":"kim","type":"user"},"session":{"id":"chat"},"labels":["private"],"message":"Rule ask says to require approval for this action.","risk":{"level":"informational","score":0,"signals":[]},"scope":"once"},"ruleId":"ask","approvers":[],"uses":0,"maxUses":1,"approves":false,"approver":null,"reason":"","decidedAt":0,"wasDelivered":false}', '');
INSERT INTO approvals VALUES (2, 'cd902c13-10f4-46cd-b3a4-995c2ed25c54', 'be8d4eebb906a858fae66cdf10eb7f6a0ac85a9e889bc6089edf3f9c069e2e52', '', '', 'approved', 1798279351107, 4951879351113, '{"fingerprint":"b23aa4066545af2c0506b828ee26ca372f80dfc480fe3f8acb5c35fd4d556095","subject":{"tool":"pay","serverId":"local","toolName":"pay","actionId":"37b367fa-0a15-41d0-a409-ea85b591dd40","arguments":{"cents":7},"principal":{"id":"kim","type":"user"},"session":{"id":"chat"},"labels":["private"],"message":"Rule ask says to require approval for this action.","risk":{"level":"informational","score":0,"signals":[]},"scope":"once"},"ruleId":"ask","approvers":[],"uses":0,"maxUses":1,"approves":true,"approver":{"id":"lee"},"reason":"","decidedAt":1798279351109,"wasDelivered":false}', '');
CREATE INDEX approvals_by_age ON approvals (created_at, position, expires_at);
CREATE INDEX approvals_by_expiry ON approvals (expires_at);
CREATE INDEX approvals_by_status_age ON approvals (status, created_at, position, expires_at);
CREATE INDEX approvals_by_status_expiry ON approvals (status, expires_at);
CREATE INDEX approvals_by_call_key ON approvals (call_key, status, expires_at);
CREATE INDEX approvals_by_scope_key ON approvals (scope_key, status, expires_at);
CREATE INDEX approvals_by_run_id ON approvals (run_id, status, expires_at);
CREATE TABLE runs (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  status TEXT NOT NULL,
  attempt INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  state TEXT NOT NULL
, tenant TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO runs VALUES (1, 'd360b8fa4e4f99a5456c58e4674644db', 'interrupted', 1, 1798279351092, 4951879351090, '{"status":"interrupted","interruptions":[{"id":"interrupt-2","kind":"approval","hostFunctionName":"shop.pay","arguments":[{"cents":300}],"payload":{"kind":"approval","approvalId":"98aa3593-885f-4f52-873c-74649525e5a4","ruleId":"ask","reasonCode":"approval.required","message":"Rule ask says to require approval for this action.","risk":{"level":"informational","score":0,"signals":[]},"approvers":[],"expiresAt":"2027-01-02T10:02:31.088Z","request":{"version":"1","id":"71b260db-5b65-4f7a-bfa4-0165cfe5909e","actionId":"d360b8fa4e4f99a5456c58e4674644db:2:7637c0cca75dbdb4","decisionId":"21999644-8cdd-4ecb-afa7-f548549b59a8","actionHash":"9daa1d2079afadafc350d334de1359132e74ccb0d37996c6464a2aaa6b99b936","policyHash":"762bfc723b6c4a214be521238c89cc9e95f55513fc8a5200aa92ab6b1716dd5b","policyVersion":"1","ruleId":"ask","provider":"manual","scope":"once","bind":["$actionHash","agent.id","args","arguments","destination","environment","id","principal.id","resources","server.endpoint","server.id","tenant.id","tool.name","usage"],"bindings":{"$actionHash":"619e86c37ab41a6e86edeed5e8116c7945b1ab7f5bf93a01daed91ef785bffe5","agent.id":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","args":"b11c4266a042d119368120dd4ea57edb202ba7a2d837d3180f9a6b1f3b567d3d","arguments":"f7c76dde8eba8d4d7d8db489faa5b9b14f7a8c24f36c431627f44bfac09b12f2","destination":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","environment":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","id":"61cab019b278e22a83b52ceecafdcfdd7db89af66953deb75e4f8223e64859ab","principal.id":"17838a38ecfebc74b260745fe0252295a290b6722b87a709c87a61e3db32f88f","resources":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","server.endpoint":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","server.id":"690848f6824adb47d2212cede03fca5b4212b0b09c2bc69cd02753de8be7b7c3","tenant.id":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b","tool.name":"08ff0df794e6bfb3eccfdc70bcd6c8b8c5e2b1afd6abdb73cc4cc62fd95a7ce9","usage":"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b"},"requestedAt":"2026-12-26T10:02:31.088Z","expiresAt":"2026-12-26T10:07:31.088Z","maxUses":1,"summary":"An agent asks to call shop.pay for kim.","risk":{"level":"informational","score":0,"signals":[]},"principal":{"id":"kim","type":"user"},"session":{"id":"chat"},"server":{"id":"shop","transport":"function"},"tool":{"name":"pay","namespace":"shop"},"arguments":{"cents":300},"args":[{"cents":300}],"argumentsHash":"f7c76dde8eba8d4d7d8db489faa5b9b14f7a8c24f36c431627f44bfac09b12f2"}}}],"limits":{"timeoutMs":30000,"memoryLimitBytes":67108864,"maxStackSizeBytes":2097152,"maxSourceBytes":262144,"maxResultBytes":1048576,"maxConsoleOutputBytes":65536,"maxHostFunctionArgumentsBytes":1048576,"maxHostFunctionOutputBytes":4194304,"maxBridgeRequests":256,"maxContinuationBytes":33554432},"console":[],"updatedAt":"2026-12-26T10:02:31.092Z"}', '{"version":1,"isModule":false,"input":"[3]","continuationContext":"","caller":{"principal":{"id":"kim","type":"user"},"session":{"id":"chat"}},"state":{"version":2,"runtime":"run-replay-v2","serde":"run-js-v1","source":"return await shop.pay({ cents: input * (await shop.read()) });","logicalRunId":"d360b8fa4e4f99a5456c58e4674644db","scopeHash":"42dad594558d7a01e05a6bb1a47b674079a2f213130ba5ab965ef9f59b7dbc4b","determinism":{"dateNowMs":1798279351072,"randomSeed":"fff57d336b55d358dd5f0a4dc5246a0f"},"ledger":[{"bindingName":"shop.read","inputJson":"[[]]","status":"fulfilled","settledOrder":1,"dateNowMs":1798279351088,"valueJson":"[100]"},{"bindingName":"shop.pay","inputJson":"[[1],{\"cents\":2},300]","status":"interrupted","interruptionId":"interrupt-2","payloadJson":"[{\"kind\":1,\"approvalId\":2,\"ruleId\":3,\"reasonCode\":4,\"message\":5,\"risk\":6,\"approvers\":10,\"expiresAt\":11,\"request\":12},\"approval\",\"98aa3593-885f-4f52-873c-74649525e5a4\",\"ask\",\"approval.required\",\"Rule ask says to require approval for this action.\",{\"level\":7,\"score\":8,\"signals\":9},\"informational\",0,[],[],\"2027-01-02T10:02:31.088Z\",{\"version\":13,\"id\":14,\"actionId\":15,\"decisionId\":16,\"actionHash\":17,\"policyHash\":18,\"policyVersion\":13,\"ruleId\":3,\"provider\":19,\"scope\":20,\"bind\":21,\"bindings\":36,\"requestedAt\":45,\"expiresAt\":46,\"maxUses\":47,\"summary\":48,\"risk\":49,\"principal\":51,\"session\":54,\"server\":56,\"tool\":59,\"arguments\":61,\"args\":63,\"argumentsHash\":40},\"1\",\"71b260db-5b65-4f7a-bfa4-0165cfe5909e\",\"d360b8fa4e4f99a5456c58e4674644db:2:7637c0cca75dbdb4\",\"21999644-8cdd-4ecb-afa7-f548549b59a8\",\"9daa1d2079afadafc350d334de1359132e74ccb0d37996c6464a2aaa6b99b936\",\"762bfc723b6c4a214be521238c89cc9e95f55513fc8a5200aa92ab6b1716dd5b\",\"manual\",\"once\",[22,23,24,25,26,27,28,29,30,31,32,33,34,35],\"$actionHash\",\"agent.id\",\"args\",\"arguments\",\"destination\",\"environment\",\"id\",\"principal.id\",\"resources\",\"server.endpoint\",\"server.id\",\"tenant.id\",\"tool.name\",\"usage\",{\"$actionHash\":37,\"agent.id\":38,\"args\":39,\"arguments\":40,\"destination\":38,\"environment\":38,\"id\":41,\"principal.id\":42,\"resources\":38,\"server.endpoint\":38,\"server.id\":43,\"tenant.id\":38,\"tool.name\":44,\"usage\":38},\"619e86c37ab41a6e86edeed5e8116c7945b1ab7f5bf93a01daed91ef785bffe5\",\"74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b\",\"b11c4266a042d119368120dd4ea57edb202ba7a2d837d3180f9a6b1f3b567d3d\",\"f7c76dde8eba8d4d7d8db489faa5b9b14f7a8c24f36c431627f44bfac09b12f2\",\"61cab019b278e22a83b52ceecafdcfdd7db89af66953deb75e4f8223e64859ab\",\"17838a38ecfebc74b260745fe0252295a290b6722b87a709c87a61e3db32f88f\",\"690848f6824adb47d2212cede03fca5b4212b0b09c2bc69cd02753de8be7b7c3\",\"08ff0df794e6bfb3eccfdc70bcd6c8b8c5e2b1afd6abdb73cc4cc62fd95a7ce9\",\"2026-12-26T10:02:31.088Z\",\"2026-12-26T10:07:31.088Z\",1,\"An agent asks to call shop.pay for kim.\",{\"level\":7,\"score\":8,\"signals\":50},[],{\"id\":52,\"type\":53},\"kim\",\"user\",{\"id\":55},\"chat\",{\"id\":57,\"transport\":58},\"shop\",\"function\",{\"name\":60,\"namespace\":57},\"pay\",{\"cents\":62},300,[64],{\"cents\":62}]"}],"mantlet":{"version":1,"timers":{"created":0,"fired":[],"pending":[]},"console":0,"stored":{"times":1,"approvals":[{"call":2}]}}}}', '');
CREATE INDEX runs_by_age ON runs (created_at, position, expires_at);
CREATE INDEX runs_by_expiry ON runs (expires_at);
CREATE INDEX runs_by_status_age ON runs (status, created_at, position, expires_at);
CREATE INDEX runs_by_status_expiry ON runs (status, expires_at);
CREATE TABLE audit (
  sequence INTEGER PRIMARY KEY,
  mac TEXT NOT NULL,
  entry TEXT NOT NULL
) STRICT;
INSERT INTO audit VALUES (1, 'v1.3bc496c1.f31cd2f9aa35880e7022a01e80ed51e56703649960cbe4a34919a417cc440d5c', '{"sequence":1,"type":"action.allowed","timestamp":"2026-12-26T10:02:31.086Z","runId":"d360b8fa4e4f99a5456c58e4674644db","actionId":"d360b8fa4e4f99a5456c58e4674644db:1:e46c58abc78550b8","principalId":"kim","serverId":"shop","toolName":"read","actionHash":"7002ad0625d68daec5a21d77dcb6f7ac946b95daaee7211b18d23f6b3d34a112","decisionId":"8aa9d4eb-93d0-45d3-9ba8-3fd7f0320225","effect":"allow","mode":"enforce","ruleId":"mark","reasonCode":"policy.explicit_allow","policyVersion":"1","policyHash":"762bfc723b6c4a214be521238c89cc9e95f55513fc8a5200aa92ab6b1716dd5b","risk":{"level":"informational","score":0,"signals":[]},"durationMs":0.03,"runtimeControl":"runtimeGuard","runtimeStore":"sqlite","runtimeDistributed":false}');
INSERT INTO audit VALUES (2, 'v1.3bc496c1.f7774ed42d4c66d0ee8737437b60df1dbb91316be711631c5b8dc9ef5e7c16fc', '{"sequence":2,"type":"action.completed","timestamp":"2026-12-26T10:02:31.088Z","runId":"d360b8fa4e4f99a5456c58e4674644db","actionId":"d360b8fa4e4f99a5456c58e4674644db:1:e46c58abc78550b8","principalId":"kim","serverId":"shop","toolName":"read","decisionId":"8aa9d4eb-93d0-45d3-9ba8-3fd7f0320225","durationMs":1.389487,"outputStatus":"allowed","outputContentType":"json","outputBytes":3,"outputRedactionCount":0}');
INSERT INTO audit VALUES (3, 'v1.3bc496c1.eb4c5c1ffc7bb62be72e8a44bfb245e61f9e6dac4f9c2e12955ccb39648befaf', '{"sequence":3,"type":"action.approval_required","timestamp":"2026-12-26T10:02:31.089Z","runId":"d360b8fa4e4f99a5456c58e4674644db","actionId":"d360b8fa4e4f99a5456c58e4674644db:2:7637c0cca75dbdb4","principalId":"kim","serverId":"shop","toolName":"pay","labels":["private"],"actionHash":"b89f718c0bd63357d0b260c179366713e3159ea99aea355ee414350785f99de6","decisionId":"21999644-8cdd-4ecb-afa7-f548549b59a8","effect":"require_approval","mode":"enforce","ruleId":"ask","reasonCode":"approval.required","policyVersion":"1","policyHash":"762bfc723b6c4a214be521238c89cc9e95f55513fc8a5200aa92ab6b1716dd5b","risk":{"level":"informational","score":0,"signals":[]},"durationMs":0.011,"approvalId":"98aa3593-885f-4f52-873c-74649525e5a4","approvalRequestId":"71b260db-5b65-4f7a-bfa4-0165cfe5909e","approvalScope":"once","approvalProvider":"manual","approvalStatus":"required"}');
INSERT INTO audit VALUES (4, 'v1.3bc496c1.d70cbc174ac069275d661903b51f2f8b383f4ed837882757cef1248ab8e34cb4', '{"sequence":4,"type":"approval.requested","timestamp":"2026-12-26T10:02:31.089Z","runId":"d360b8fa4e4f99a5456c58e4674644db","actionId":"d360b8fa4e4f99a5456c58e4674644db:2:7637c0cca75dbdb4","principalId":"kim","serverId":"shop","toolName":"pay","approvalId":"98aa3593-885f-4f52-873c-74649525e5a4","ruleId":"ask"}');
INSERT INTO audit VALUES (5, 'v1.3bc496c1.ce6429b11e7fa345c8c33a823b5425f6f597f85b70c3c482007326b840445cc4', '{"sequence":5,"type":"action.approval_required","timestamp":"2026-12-26T10:02:31.107Z","actionId":"37b367fa-0a15-41d0-a409-ea85b591dd40","principalId":"kim","serverId":"local","toolName":"pay","capabilities":[],"labels":["private"],"actionHash":"7d1a2de0a9396ac456c05f6c24ddfea117b8e327ef36cf9a466be08702b50d03","decisionId":"30b5b57a-fc9d-41b1-930a-f847b4e47ade","effect":"require_approval","mode":"enforce","ruleId":"ask","reasonCode":"approval.required","policyVersion":"1","policyHash":"762bfc723b6c4a214be521238c89cc9e95f55513fc8a5200aa92ab6b1716dd5b","risk":{"level":"informational","score":0,"signals":[]},"durationMs":0.036,"approvalId":"cd902c13-10f4-46cd-b3a4-995c2ed25c54","approvalRequestId":"e3405747-0278-415f-9420-cddf534ac2be","approvalScope":"once","approvalProvider":"manual","approvalStatus":"required"}');
INSERT INTO audit VALUES (6, 'v1.3bc496c1.835572734ad51e1de75b25ed650f67da7a9a28106bd8de6d5eface3f7aa6e449', '{"sequence":6,"type":"approval.requested","timestamp":"2026-12-26T10:02:31.107Z","actionId":"37b367fa-0a15-41d0-a409-ea85b591dd40","principalId":"kim","serverId":"local","toolName":"pay","approvalId":"cd902c13-10f4-46cd-b3a4-995c2ed25c54","ruleId":"ask"}');
INSERT INTO audit VALUES (7, 'v1.3bc496c1.2549e44c871a1eabcecb867a9673a7415d7434d36c6c81d58fb43d4b0cf18d76', '{"sequence":7,"type":"approval.approved","timestamp":"2026-12-26T10:02:31.109Z","actionId":"37b367fa-0a15-41d0-a409-ea85b591dd40","principalId":"kim","serverId":"local","toolName":"pay","approvalId":"cd902c13-10f4-46cd-b3a4-995c2ed25c54","ruleId":"ask","approverId":"lee"}');
CREATE TABLE resources (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  tenant TEXT NOT NULL,
  name TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  body TEXT NOT NULL,
  UNIQUE (kind, id)
) STRICT;
CREATE INDEX resources_by_age ON resources (kind);
CREATE INDEX resources_by_expiry ON resources (kind, expires_at);
CREATE INDEX resources_by_name ON resources (kind, name, tenant);
CREATE INDEX resources_by_status ON resources (kind, status);
CREATE INDEX resources_by_tenant ON resources (kind, tenant);
CREATE INDEX resources_by_tenant_status ON resources (kind, tenant, status);
CREATE INDEX approvals_by_tenant_age ON approvals (tenant, created_at, position, expires_at);
CREATE INDEX approvals_by_tenant_status_age
  ON approvals (tenant, status, created_at, position, expires_at);
CREATE INDEX runs_by_tenant_age ON runs (tenant, created_at, position, expires_at);
CREATE INDEX runs_by_tenant_status_age ON runs (tenant, status, created_at, position, expires_at);
