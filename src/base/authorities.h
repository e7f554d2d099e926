#pragma once

#include <string>

namespace mantlet::base {

// The PEM file of those that are trusted: SSL_CERT_FILE, or else the system's.
std::string certificate_authorities();

}  // namespace mantlet::base
