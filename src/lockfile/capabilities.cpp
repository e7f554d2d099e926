#include "lockfile/capabilities.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace mantlet::lockfile {
namespace {

// Lists of words and phrases, divided by bars.
struct Clue {
  std::string_view capability;
  std::string_view words;
  std::string_view topics;
};

constexpr std::string_view kFiles = "file|filesystem|directory|folder|path";
constexpr std::string_view kSecrets = "secret|credential|token|password|api key";
constexpr std::string_view kMachines =
    "infrastructure|server|cluster|service|instance|container|kubernetes";
constexpr std::string_view kRepositories =
    "repository|repo|branch|commit|github|gitlab|pull request|merge request";
constexpr std::string_view kPeople = "user|member|identity|account|role|permission";

constexpr Clue kClues[] = {
    {"data.search", "search|find|query|lookup"},
    {"data.read", "read|get|list|fetch|inspect|view|describe"},
    {"data.create", "create|add|insert|new|open"},
    {"data.update", "update|edit|modify|set|write|patch"},
    {"data.delete", "delete|remove|destroy|drop|purge|terminate"},
    {"data.export", "export|dump|extract"},
    {"filesystem.read", "read|get|list|search|find", kFiles},
    {"filesystem.write", "write|create|update|edit|move|copy", kFiles},
    {"filesystem.delete", "delete|remove|unlink", kFiles},
    {"shell.execute", "shell|terminal|command|exec"},
    {"code.execute", "execute|compile|run code|evaluate code"},
    {"communication.send", "send|email|message|notify|publish|post"},
    {"communication.publish", "publish|broadcast|announce"},
    {"communication.read", "read|get|list|search", "inbox|mail|messages|notifications"},
    {"finance.refund", "refund"},
    {"finance.transfer", "transfer|payout|withdraw"},
    {"finance.charge", "charge|payment|purchase|checkout|pay"},
    {"finance.read", "read|get|list|search", "invoice|balance|transaction"},
    {"secrets.read", "read|get|list|reveal", kSecrets},
    {"secrets.write", "write|set|create|update|rotate", kSecrets},
    {"infrastructure.deploy", "deploy|release|rollout"},
    {"infrastructure.read", "read|get|list|inspect|status", kMachines},
    {"infrastructure.modify", "update|modify|scale|restart|configure", kMachines},
    {"infrastructure.delete", "delete|destroy|terminate", kMachines},
    {"repository.read", "read|get|list|search|diff|inspect", kRepositories},
    {"repository.write", "create|write|push|update|edit|comment", kRepositories},
    {"repository.merge", "merge", kRepositories},
    {"repository.admin", "admin|permission|protection|owner", kRepositories},
    {"identity.read", "read|get|list|search", kPeople},
    {"identity.manage", "create|update|delete|manage|grant|revoke", kPeople},
    {"identity.impersonate", "impersonate|assume identity|login as", kPeople},
    {"browser.navigate", "browser|navigate|url|webpage|website"},
    {"browser.submit", "submit|form|click|type"},
    {"browser.download", "download"},
    {"browser.purchase", "purchase|checkout|buy"},
    {"system.admin", "admin|root|superuser|organization owner"},
};

constexpr std::string_view kCritical[] = {"system.admin", "identity.impersonate",
                                          "infrastructure.delete"};
constexpr std::string_view kHigh[] = {"shell.execute", "code.execute", "identity.manage",
                                      "repository.admin", "browser.purchase"};
constexpr std::string_view kMedium[] = {
    "data.create",           "data.update",        "data.export",           "filesystem.write",
    "network.upload",        "communication.send", "communication.publish", "infrastructure.deploy",
    "infrastructure.modify", "repository.write",   "repository.merge",      "browser.submit"};

bool is_upper(char c) {
  return c >= 'A' && c <= 'Z';
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

bool is_letter_or_digit(char c) {
  return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9');
}

// In lower case, with a space for whatever is not part of a word. An underscore is part of one.
std::string words_of(std::string_view text) {
  std::string words;
  for (const char c : text) {
    if (is_upper(c)) {
      words += static_cast<char>(c - 'A' + 'a');
    } else {
      words += is_letter_or_digit(c) || c == '_' ? c : ' ';
    }
  }
  return words;
}

// delete_file, deleteFile and APIKey are two words each.
std::string split(std::string_view name) {
  std::string words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool precedes_lower = i + 1 < name.size() && is_lower(name[i + 1]);
    const bool starts_word = i > 0 && is_upper(name[i]) && is_letter_or_digit(name[i - 1]) &&
                             (!is_upper(name[i - 1]) || precedes_lower);
    if (starts_word) words += ' ';
    words += name[i] == '_' ? ' ' : name[i];
  }
  return words;
}

bool mentions(const std::string& text, std::string_view alternatives) {
  return std::ranges::any_of(alternatives | std::views::split('|'), [&text](auto word) {
    return text.contains(" " + std::string(word.begin(), word.end()) + " ");
  });
}

bool has_hint(const Json& tool, std::string_view hint) {
  return member_of(member_of(tool, "annotations"), hint) == Json(true);
}

bool is_deletion(std::string_view capability) {
  return capability.ends_with(".delete");
}

Risk risk_of(std::string_view capability) {
  const bool only_reads = capability.ends_with(".read") || capability.ends_with(".search");
  if (std::ranges::contains(kCritical, capability)) return Risk::Critical;
  if (std::ranges::contains(kHigh, capability) || is_deletion(capability) ||
      capability.starts_with("secrets.") || (capability.starts_with("finance.") && !only_reads)) {
    return Risk::High;
  }
  if (std::ranges::contains(kMedium, capability)) return Risk::Medium;
  return only_reads ? Risk::Low : Risk::Informational;
}

}  // namespace

std::vector<std::string> infer_capabilities(const Json& tool) {
  const std::string_view name = text_of(tool, "name");
  // The name is also read whole, since splitting would lose the topic of "GitHub".
  std::string text = " " + words_of(split(name)) + " ";
  std::string whole = words_of(name);
  std::ranges::replace(whole, '_', ' ');
  text += " " + whole + "  ";
  text += words_of(text_of(tool, "title")) + " " + words_of(text_of(tool, "description")) + " ";

  std::set<std::string_view> found;
  for (const Clue& clue : kClues) {
    if (mentions(text, clue.words) && (clue.topics.empty() || mentions(text, clue.topics))) {
      found.insert(clue.capability);
    }
  }
  if (found.contains("shell.execute")) found.erase("code.execute");
  if (has_hint(tool, "destructiveHint") && std::ranges::none_of(found, is_deletion)) {
    found.insert("data.delete");
  }
  if (found.empty()) found.insert(has_hint(tool, "readOnlyHint") ? "data.read" : "network.request");
  return {found.begin(), found.end()};
}

Risk risk_of(const Json& tool, std::span<const std::string> capabilities) {
  Risk risk = Risk::Informational;
  if (has_hint(tool, "openWorldHint")) risk = Risk::Medium;
  if (has_hint(tool, "destructiveHint")) risk = Risk::High;
  for (const std::string& capability : capabilities) {
    risk = std::max(risk, risk_of(capability));
  }
  return risk;
}

}  // namespace mantlet::lockfile
