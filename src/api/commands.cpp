#include "api/commands.h"

#include <filesystem>

#include "api/host.h"

namespace mantlet::api {

std::string installed_jailer() {
  return std::filesystem::path(installed_worker()).replace_filename("mantlet-jailer");
}

tools::Surroundings surroundings_of(const Config& config, std::string jailer) {
  return {.directory = config.directory,
          .hidden_paths = config.private_paths(),
          .jailer = std::move(jailer)};
}

}  // namespace mantlet::api
