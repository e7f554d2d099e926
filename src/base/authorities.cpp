#include "base/authorities.h"

#include <cstdlib>
#include <filesystem>

namespace mantlet::base {

// OpenSSL's own default is a folder of the machine that built it.
std::string certificate_authorities() {
  const char* chosen = std::getenv("SSL_CERT_FILE");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* bundle : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    std::error_code ignored;
    if (std::filesystem::exists(bundle, ignored)) return bundle;
  }
  return "/etc/ssl/certs/ca-certificates.crt";
}

}  // namespace mantlet::base
