// libpq is linked as an archive, so that it uses our OpenSSL and not Node's or the system's. It is
// built to call Kerberos, which has no archive, and LDAP. These stand in for both, and decline at
// the first call of each exchange, so that libpq reports a failure in the usual way.

#include <cstdint>
#include <cstdlib>

namespace {

// GSS_S_UNAVAILABLE
constexpr std::uint32_t kUnavailable = 16U << 16U;

struct Buffer {
  std::size_t length;
  const void* value;
};

}  // namespace

extern "C" {

// The Kerberos functions have different arguments, which none of these reads.
std::uint32_t mantlet_decline_kerberos() {
  return kUnavailable;
}

std::uint32_t gss_display_status(std::uint32_t* /*minor*/, std::uint32_t /*status*/, int /*type*/,
                                 void* /*mechanism*/, std::uint32_t* more, Buffer* text) {
  static constexpr char kText[] = "Mantlet has no Kerberos";  // NOLINT(*-avoid-c-arrays)
  *text = {sizeof kText - 1, kText};
  *more = 0;
  return 0;
}

void* mantlet_decline_ldap() {
  return nullptr;
}

// NOLINTBEGIN(readability-identifier-naming)
void* GSS_C_NT_HOSTBASED_SERVICE = nullptr;
// NOLINTEND(readability-identifier-naming)

[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_acquire_cred();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_delete_sec_context();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_import_name();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_init_sec_context();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_release_buffer();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_release_cred();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_release_name();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_unwrap();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_wrap();
[[gnu::alias("mantlet_decline_kerberos")]] std::uint32_t gss_wrap_size_limit();

[[gnu::alias("mantlet_decline_ldap")]] void* ldap_count_entries();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_err2string();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_first_entry();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_get_values_len();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_init();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_msgfree();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_result();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_search_st();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_set_option();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_simple_bind();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_unbind();
[[gnu::alias("mantlet_decline_ldap")]] void* ldap_value_free_len();
}
