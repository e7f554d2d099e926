#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <map>
#include <mutex>

#include "base/authorities.h"
#include "net/setback.h"

namespace mantlet::net {
namespace {

using enum Failure::Cause;

constexpr std::size_t kRecordBytes = 16 * 1024;

std::string last_reason() {
  const char* reason = ::ERR_reason_error_string(::ERR_get_error());
  return std::string("TLS failed: ") + (reason != nullptr ? reason : "no reason was given");
}

// Reading the authorities takes milliseconds, so it is done once. Contexts are never freed, since
// other threads may still use them while the process exits.
SSL_CTX* context_for(Trust trust) {
  const bool verifies = trust == Trust::Authorities;
  const std::string authorities = verifies ? base::certificate_authorities() : "";
  static std::mutex mutex;
  static auto& contexts = *new std::map<std::string, SSL_CTX*>;
  const std::lock_guard lock(mutex);
  if (const auto known = contexts.find(authorities); known != contexts.end()) return known->second;

  // The library's own configuration would be looked for on the machine that built it.
  ::OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  SSL_CTX* context = ::SSL_CTX_new(::TLS_client_method());
  if (context == nullptr) throw Setback(Unreachable, last_reason());
  if (verifies && ::SSL_CTX_load_verify_file(context, authorities.c_str()) != 1) {
    ::SSL_CTX_free(context);
    throw Setback(Unreachable, "no certificate authority could be read from " + authorities +
                                   ". Install ca-certificates, or set SSL_CERT_FILE");
  }
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  ::SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  ::SSL_CTX_set_verify(context, verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  return contexts[authorities] = context;
}

void expect_host(SSL* session, std::string host) {
  // It is for the resolver. Neither a certificate nor SNI has it.
  if (host.ends_with('.')) host.pop_back();
  X509_VERIFY_PARAM* expected = ::SSL_get0_param(session);
  if (::X509_VERIFY_PARAM_set1_ip_asc(expected, host.c_str()) == 1) return;
  ::X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (::X509_VERIFY_PARAM_set1_host(expected, host.c_str(), host.size()) != 1 ||
      SSL_set_tlsext_host_name(session, host.c_str()) != 1) {
    throw Setback(Unreachable, last_reason());
  }
}

}  // namespace

std::string digest_of(const x509_st* certificate) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned int size = 0;
  if (certificate == nullptr ||
      ::X509_digest(certificate, ::EVP_sha256(), digest.data(), &size) != 1) {
    throw Setback(Unreachable, last_reason());
  }
  return {digest.begin(), digest.begin() + size};
}

TlsSession::TlsSession(Socket& socket, const std::string& host, const Patience& patience,
                       Trust trust)
    : socket_(socket), session_(::SSL_new(context_for(trust)), ::SSL_free) {
  SSL* session = session_.get();
  if (session == nullptr) throw Setback(Unreachable, last_reason());
  ::SSL_set_bio(session, ::BIO_new(::BIO_s_mem()), ::BIO_new(::BIO_s_mem()));
  expect_host(session, host);
  while (true) {
    ::ERR_clear_error();
    const int result = ::SSL_connect(session);
    if (result == 1) return;
    const long verdict = ::SSL_get_verify_result(session);
    if (verdict != X509_V_OK && trust == Trust::Authorities) {
      const std::string reason = ::X509_verify_cert_error_string(verdict);
      throw Setback(Unreachable, "its certificate is not trusted: " + reason);
    }
    if (!feed(result, patience)) throw Setback(Unreachable, "it hung up during the TLS handshake");
  }
}

std::string TlsSession::certificate_digest() const {
  return digest_of(::SSL_get0_peer_certificate(session_.get()));
}

void TlsSession::send(std::string_view bytes, const Patience& patience) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 4 * kRecordBytes);
    ::ERR_clear_error();
    std::size_t count = 0;
    if (::SSL_write_ex(session_.get(), piece.data(), piece.size(), &count) != 1) {
      throw Setback(Broken, last_reason());
    }
    flush(patience);
    bytes.remove_prefix(count);
  }
}

std::size_t TlsSession::receive(std::span<char> buffer, const Patience& patience) {
  while (true) {
    ::ERR_clear_error();
    std::size_t count = 0;
    const int result = ::SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count);
    if (result == 1) return count;
    if (!feed(result, patience)) return 0;
  }
}

bool TlsSession::has_peer_closed() const {
  return (::SSL_get_shutdown(session_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

bool TlsSession::has_unread() const {
  const SSL* session = session_.get();
  return ::SSL_has_pending(session) == 1 || ::BIO_ctrl_pending(::SSL_get_rbio(session)) > 0;
}

void TlsSession::flush(const Patience& patience) {
  BIO* outgoing = ::SSL_get_wbio(session_.get());
  char* bytes = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(outgoing, &bytes));
  if (size == 0) return;
  const std::string records(bytes, size);
  BIO_reset(outgoing);
  socket_.send(records, patience);
}

bool TlsSession::feed(int result, const Patience& patience) {
  const int need = ::SSL_get_error(session_.get(), result);
  if (need == SSL_ERROR_ZERO_RETURN) return false;
  if (need != SSL_ERROR_WANT_READ) throw Setback(Broken, last_reason());
  flush(patience);
  std::array<char, kRecordBytes> records;
  const std::size_t count = socket_.receive(records, patience);
  if (count == 0) return false;
  ::BIO_write(::SSL_get_rbio(session_.get()), records.data(), static_cast<int>(count));
  return true;
}

}  // namespace mantlet::net
