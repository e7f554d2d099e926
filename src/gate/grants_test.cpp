#include "gate/grants.h"

#include <gmock/gmock.h>

#include "base/base64.h"
#include "base/crypto.h"
#include "gate/test_actions.h"
#include "value/canonical.h"

namespace mantlet::gate {
namespace {

constexpr std::int64_t kNow = 1'000'000;
constexpr std::string_view kSecret = "0123456789abcdef0123456789abcdef";

// "accepted", or the code of what was thrown.
std::string code_of(const std::function<void()>& work) {
  try {
    work();
    return "accepted";
  } catch (const Error& error) {
    return error.code;
  }
}

Json request_for(const std::string& changes = "", const std::string& approval = "",
                 std::int64_t now = kNow) {
  const auto policy =
      policy_with("rules: [{id: ask, effect: require_approval, approval: {" + approval + "}}]");
  const Json action = action_with(changes);
  return approval_request(action, policy::decide(policy, action), "", now);
}

// What another issuer with the same secret would write.
std::string token_of(const Json& claims) {
  const auto url = [](const std::string& bytes) { return to_base64(bytes, base::Base64::Url); };
  const std::string body = "dvar1." + url(value::canonical_json(claims));
  return body + '.' + url(base::hmac_sha256(kSecret, body));
}

TEST(Fingerprint, CoversWhatIsAskedAndNothingIncidental) {
  const std::string plain = fingerprint(action_with());
  EXPECT_EQ(plain, value::hash(Json::parse(R"({"principal": {"id": "ann", "type": "user"},
    "agent": {"id": "bot"}, "tenant": null, "session": null, "task": null, "environment": "test",
    "server": {"id": "shop"}, "tool": {"name": "refund"}, "arguments": {"amount": 5},
    "resources": null, "destination": null, "usage": null})")));
  EXPECT_EQ(fingerprint(action_with("id: x, labels: [a], trace: {depth: 1}, metadata: {}")), plain);
  EXPECT_NE(fingerprint(action_with("args: [1, 2]")), fingerprint(action_with("args: [1, 3]")));
}

TEST(ApprovalRequest, HasDvarsDefaults) {
  const Json request = request_for("tool: {name: refund, annotations: {destructiveHint: true}}");
  EXPECT_EQ(request.at("bind").dump(),
            R"(["$actionHash","agent.id","arguments","destination","environment","principal.id",)"
            R"("resources","server.endpoint","server.id","tenant.id","tool.name","usage"])");
  EXPECT_EQ(request.at("bindings").at("$actionHash"), Json(value::hash(request.at("actionHash"))));
  EXPECT_EQ(request.at("bindings").at("tenant.id"), Json(value::hash(nullptr)));
  EXPECT_EQ(request.at("expiresAt"), Json("1970-01-01T00:21:40.000Z"));
  EXPECT_EQ(request.at("provider"), Json("manual"));
  EXPECT_EQ(request.at("reversible"), Json(false));
}

TEST(ApprovalRequest, NeedsItsScopeAndATool) {
  EXPECT_EQ(code_of([] { request_for("", "scope: task"); }), "approval.scope_context_missing");
  EXPECT_EQ(code_of([] { request_for("task: {id: t}", "scope: task"); }), "accepted");
  EXPECT_EQ(code_of([] { request_for("tool: {}"); }), "approval.request_invalid");
}

class Grants : public ::testing::Test {
 protected:
  Grant issue(const Json& request) const { return signer.issue(request, {"boss"}, kNow); }

  std::string redeem(const std::string& token, const Json& request, std::int64_t now = kNow) {
    return code_of([&] {
      store->write(store::Durability::Power,
                   [&](store::Transaction& in) { signer.redeem(in, token, request, now); });
    });
  }

  GrantSigner signer{{.secret = std::string(kSecret), .issuer = "desk"}};
  std::shared_ptr<store::Store> store = store::open(std::string(store::kInMemory));
};

TEST_F(Grants, OneIsForItsCallAndIsSpentOnce) {
  const Grant grant = issue(request_for());
  EXPECT_EQ(grant.token, token_of(grant.claims));
  for (const char* other : {"arguments: {amount: 6}", "principal: {id: bob}", "args: [1]"}) {
    EXPECT_EQ(redeem(grant.token, request_for(other)), "approval.binding_mismatch") << other;
  }
  EXPECT_EQ(redeem(grant.token, request_for("id: again")), "accepted");
  EXPECT_EQ(redeem(grant.token, request_for()), "approval.grant_replayed");
}

TEST_F(Grants, OneForASessionCoversWhatItDoesNotBind) {
  const std::string approval = "scope: session, maxUses: 2, bind: [session.id]";
  const auto request = [&](const std::string& session, const std::string& arguments) {
    return request_for("session: {id: " + session + "}, arguments: " + arguments, approval);
  };
  const std::string token = issue(request("s", "1")).token;
  EXPECT_EQ(redeem(token, request("other", "1")), "approval.binding_mismatch");
  EXPECT_EQ(redeem(token, request("s", "2")), "accepted");
  EXPECT_EQ(redeem(token, request("s", "3")), "accepted");
  EXPECT_EQ(redeem(token, request("s", "4")), "approval.grant_replayed");
}

TEST_F(Grants, BindingTheArgumentsBindsThemAll) {
  const auto request = [](const std::string& args) {
    return request_for("task: {id: t}, args: " + args, "scope: task");
  };
  const std::string token = issue(request("[1, 2]")).token;
  EXPECT_EQ(redeem(token, request("[1, 3]")), "approval.binding_mismatch");
  EXPECT_EQ(redeem(token, request("[1, 2]")), "accepted");
}

// Each fault is added to those before, and so must be the one that is checked first.
TEST_F(Grants, ReasonsComeInDvarsOrder) {
  const Json request = request_for();
  Json claims = issue(request).claims;
  const std::vector<std::tuple<const char*, Json, std::string>> faults{
      {"maxUses", 2, "grant_invalid"},
      {"scope", "task", "scope_mismatch"},
      {"ruleId", "other", "policy_mismatch"},
      {"issuedAt", "1970-01-01T00:16:45.001Z", "grant_not_active"},
      {"bindingHash", "0", "grant_invalid"},
      {"issuer", "other", "issuer_mismatch"},
      {"nonce", nullptr, "grant_invalid"},
  };
  for (const auto& [name, value, reason] : faults) {
    claims.set(name, value);
    EXPECT_EQ(redeem(token_of(claims), request), "approval." + reason) << name;
  }
}

TEST_F(Grants, TheToleranceForgivesAFastIssuerButExtendsNoGrant) {
  const std::string token = signer.issue(request_for(), {"boss", {}, 10}, kNow).token;
  for (const std::int64_t late : {10'000, 20'000}) {
    EXPECT_EQ(redeem(token, request_for(), kNow + late), "approval.grant_expired");
  }
  EXPECT_EQ(redeem(token, request_for(), kNow - 5000), "accepted");
}

TEST_F(Grants, NoAlteredTokenIsAccepted) {
  const Json request = request_for();
  const std::string token = issue(request).token;
  std::vector<std::string> altered{"",          "dvar1.",         token + ".",
                                   token + "=", token_of("text"), std::string(40'000, 'a')};
  for (std::size_t at = 0; at < token.size(); at += 7) {
    altered.emplace_back(token)[at] ^= 1;
  }
  for (const std::string& text : altered) {
    ASSERT_EQ(redeem(text, request), "approval.grant_invalid") << text;
  }
}

TEST_F(Grants, IssuingIsCappedByTheRequest) {
  const Json request = request_for();
  const Json claims = signer.issue(request, {"boss", "user", 9999, 5, "k1"}, kNow).claims;
  EXPECT_EQ(claims.at("expiresAt"), request.at("expiresAt"));
  EXPECT_EQ(claims.at("maxUses"), Json(1));
  EXPECT_EQ(code_of([&] { issue(request_for("", "", 0)); }), "approval.request_expired");
  EXPECT_EQ(code_of([&] { issue(nullptr); }), "approval.request_invalid");
  EXPECT_EQ(code_of([] { GrantSigner({"short", "desk"}); }), "approval.signing_key_weak");
}

}  // namespace
}  // namespace mantlet::gate
