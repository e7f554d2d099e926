#include "server/console_files.h"
#include "server/routes.h"

namespace mantlet::server {
namespace {

void send(const ConsoleFile& file, Request& /*request*/, Response& response) {
  response.set_header("Content-Security-Policy", std::string(console_content_policy()));
  response.set_header("Cross-Origin-Opener-Policy", "same-origin");
  response.set_header("Cross-Origin-Resource-Policy", "same-origin");
  response.set_header("Referrer-Policy", "same-origin");
  if (response.revalidate(std::string(file.etag))) return;
  response.begin(file.content_type, file.bytes.size());
  response.write(file.bytes);
}

}  // namespace

void add_console_routes(Router& router) {
  for (const ConsoleFile& file : console_files()) {
    router.add({.method = "GET",
                .pattern = std::string(file.path),
                .access = Access::Public,
                .is_console_file = true,
                .handler = std::bind_front(send, file)});
  }
}

}  // namespace mantlet::server
