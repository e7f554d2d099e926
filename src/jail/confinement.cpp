#include "jail/confinement.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <span>

namespace mantlet::jail {
namespace {

namespace fs = std::filesystem;

// Not all of /usr: images keep applications in /usr/src, and settings in /usr/local/etc.
constexpr const char* kPrograms[] = {
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/include",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/usr/local/share",
    "/nix/store",
};

// Not all of /etc, whose secrets a command that root starts could read.
constexpr const char* kSettings[] = {
    // Finding programs and libraries.
    "/etc/ld.so.cache",
    "/etc/ld-musl-x86_64.path",
    "/etc/alternatives",
    // Names for users, times and file types.
    "/etc/passwd",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/mime.types",
    // What programs refuse to start without, if it exists.
    "/etc/gitconfig",
    "/etc/gitattributes",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/openssl.cnf",
    "/etc/crypto-policies",
    "/etc/fonts",
};

// The folders in /etc that hold parts of a language's runtime, and bear its version.
constexpr const char* kRuntimeSettings[] = {"/etc/python3.*", "/etc/java*"};

constexpr const char* kNetworkSettings[] = {
    "/etc/resolv.conf",  "/etc/hosts",         "/etc/host.conf",        "/etc/gai.conf",
    "/etc/services",     "/etc/protocols",     "/etc/ssl/certs",        "/etc/ssl/cert.pem",
    "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/ca-certificates",
};

constexpr const char* kDevices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random",
                                    "/dev/urandom"};

constexpr const char* kRemedy =
    ", or let this host create user namespaces (`mantlet doctor` says how).";

void allow_existing(Confinement& confinement, std::span<const char* const> paths, Access access) {
  for (const char* path : paths) {
    std::error_code unreachable;
    if (!fs::exists(path, unreachable)) continue;
    confinement.allow(path, access);
  }
}

void allow_runtime_settings(Confinement& confinement) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator("/etc", unreadable)) {
    const fs::path& path = entry.path();
    const auto matches = [&](const char* glob) { return ::fnmatch(glob, path.c_str(), 0) == 0; };
    if (std::ranges::any_of(kRuntimeSettings, matches)) confinement.allow(path, Access::Read);
  }
}

// A jail has a root folder, processes and devices of its own.
void allow_all_in_root(Confinement& confinement, Access access) {
  for (const fs::directory_entry& entry : fs::directory_iterator("/")) {
    const fs::path& path = entry.path();
    if (entry.is_symlink()) {
      confinement.links.push_back(path);
    } else if (path != "/proc" && path != "/sys" && path != "/dev") {
      confinement.allow(path, access);
    }
  }
}

std::optional<std::string> why_landlock_cannot_hide(const Confinement& confinement,
                                                    const std::string& path) {
  const Trail trail = follow(path);
  const auto can_replace = [&](const std::string& step) { return confinement.can_replace(step); };
  if (can_replace(trail.target) || std::ranges::any_of(trail.steps, can_replace)) {
    return "Landlock alone cannot protect " + path +
           " inside a folder that a command may write. Move it out of that folder" + kRemedy;
  }
  std::error_code absent;
  if (confinement.access_to(trail.target) && fs::is_directory(trail.target, absent)) {
    return "Landlock alone cannot hide the folder " + path +
           " inside one that a command may read. Move it out of that folder" + kRemedy;
  }
  return std::nullopt;
}

}  // namespace

Confinement Confinement::of_system(Tier tier, bool has_network) {
  Confinement confinement{.tier = tier, .has_network = has_network};
  allow_existing(confinement, kPrograms, Access::Read);
  allow_existing(confinement, kSettings, Access::Read);
  allow_runtime_settings(confinement);
  if (has_network) allow_existing(confinement, kNetworkSettings, Access::Read);
  allow_existing(confinement, kDevices, Access::Device);
  return confinement;
}

void Confinement::allow(const std::string& path, Access access) {
  const Trail trail = follow(path);
  for (const std::string& link : trail.links) {
    if (!std::ranges::contains(links, link)) links.push_back(link);
  }
  if (trail.target == "/") return allow_all_in_root(*this, access);

  const auto place = std::ranges::lower_bound(grants, trail.target, {}, &Grant::path);
  if (place != grants.end() && place->path == trail.target) {
    place->access = std::max(place->access, access);
  } else {
    grants.insert(place, {trail.target, access});
  }
}

std::optional<Access> Confinement::access_to(const std::string& path) const {
  std::optional<Access> innermost;
  for (const Grant& grant : grants) {
    if (is_within(path, grant.path)) innermost = grant.access;
  }
  return innermost;
}

bool Confinement::can_replace(const std::string& path) const {
  return access_to(path.substr(0, path.rfind('/'))) == Access::Write;
}

std::vector<FileIdentity> Confinement::identify_grants() const {
  std::vector<FileIdentity> identities;
  for (const Grant& grant : grants) {
    struct stat status{};
    ::lstat(grant.path.c_str(), &status);
    identities.push_back({.device = status.st_dev, .inode = status.st_ino});
  }
  return identities;
}

std::optional<std::string> Confinement::unenforceable_rule() const {
  if (tier == Tier::Namespaces) return std::nullopt;
  for (const Grant& grant : grants) {
    if (grant.access == Access::Read && can_replace(grant.path)) {
      return "Landlock alone cannot keep " + grant.path +
             " read-only inside a folder that a command may write. Move it out of that folder" +
             kRemedy;
    }
  }
  for (const std::string& path : hidden) {
    if (auto reason = why_landlock_cannot_hide(*this, path)) return reason;
  }
  return std::nullopt;
}

}  // namespace mantlet::jail
