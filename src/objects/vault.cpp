#include "objects/vault.h"

#include <zstd.h>

#include <algorithm>
#include <stdexcept>

#include "base/crypto.h"
#include "base/text.h"

namespace mantlet::objects {
namespace {

constexpr std::string_view kFormat = "mantlet-object 1\n";
constexpr std::size_t kKeyIdDigits = 8;
constexpr std::size_t kHeadBytes = kFormat.size() + kKeyIdDigits;
// A save follows most executions, so speed counts for more than size.
constexpr int kCompressionLevel = 1;

std::string id_of(const std::string& secret) {
  return base::to_hex(base::hmac_sha256(secret, "mantlet.objects.v1.id")).substr(0, kKeyIdDigits);
}

std::string key_of(const std::string& secret) {
  return base::hmac_sha256(secret, "mantlet.objects.v1.key");
}

std::string compress(std::string_view contents) {
  std::string frame(ZSTD_compressBound(contents.size()), '\0');
  const std::size_t size = ZSTD_compress(frame.data(), frame.size(), contents.data(),
                                         contents.size(), kCompressionLevel);
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame) {
  // Its codes for failure are above any size.
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kMaxObjectBytes) throw Unreadable("is larger than Mantlet writes them");
  std::string contents(size, '\0');
  const std::size_t got = ZSTD_decompress(contents.data(), size, frame.data(), frame.size());
  // It has been authenticated, so this is no damage but a lack of memory.
  if (ZSTD_isError(got) != 0) throw std::runtime_error(ZSTD_getErrorName(got));
  return contents;
}

}  // namespace

Seal::Seal(const std::string& secret, const std::vector<std::string>& previous)
    : key_id_(id_of(secret)), keys_{{key_id_, key_of(secret)}} {
  for (const std::string& each : previous) {
    keys_.emplace(id_of(each), key_of(each));
  }
}

std::string Seal::close(std::string_view name, std::string_view contents) const {
  if (contents.size() > kMaxObjectBytes) throw std::logic_error("an object is too large to open");
  const std::string head = std::string(kFormat) + key_id_;
  return head + base::encrypt(keys_.at(key_id_), compress(contents), head + std::string(name));
}

std::string Seal::open(std::string_view name, std::string_view sealed) const {
  if (sealed.size() < kHeadBytes || !sealed.starts_with(kFormat)) {
    throw Unreadable("has been changed, or a later Mantlet wrote it");
  }
  const std::string head(sealed.substr(0, kHeadBytes));
  const auto key = keys_.find(head.substr(kFormat.size()));
  if (key == keys_.end()) throw Unreadable("has been changed, or is under another key");
  const auto frame =
      base::decrypt(key->second, sealed.substr(kHeadBytes), head + std::string(name));
  if (!frame) throw Unreadable("has been changed, or swapped for another");
  return decompress(*frame);
}

void Vault::put(const std::string& name, std::string_view contents, const std::stop_token& stop) {
  bucket.put(name, seal.close(name, contents), stop);
}

std::string Vault::get(const std::string& name, const std::stop_token& stop) {
  const std::optional<std::string> sealed = bucket.get(name, stop);
  if (sealed) return seal.open(name, *sealed);
  // A gateway that has lost its back end may say the same, and then cannot list.
  const auto refuse_if_listed = [](const std::vector<std::string>& endings) {
    if (std::ranges::contains(endings, "")) throw Unavailable("it lists an object that it lacks");
  };
  bucket.list(name, refuse_if_listed, stop);
  throw Unreadable("is missing");
}

}  // namespace mantlet::objects
