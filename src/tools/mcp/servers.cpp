#include "tools/mcp/servers.h"

#include <mutex>

#include "tools/mcp/upstream.h"

namespace mantlet::tools {
namespace {

class Upstreams final : public McpServers {
 public:
  Upstreams(std::vector<McpSettings> settings, const std::shared_ptr<const McpSite>& site) {
    for (McpSettings& one : settings) {
      upstreams_.push_back(std::make_shared<Upstream>(std::move(one), site, audience_));
      servers_.push_back(upstreams_.back());
    }
  }

  ~Upstreams() override { Upstreams::end(); }

  // They end side by side, since each may take a moment.
  void end() override {
    const std::scoped_lock lock(ending_);
    for (const auto& upstream : upstreams_) {
      upstream->keeper().begin_to_end();
    }
    for (const auto& upstream : upstreams_) {
      upstream->keeper().await_end();
    }
  }

  const std::vector<std::shared_ptr<McpServer>>& all() const override { return servers_; }
  void set_audience(McpAudience audience) override { audience_->set(std::move(audience)); }

  void announce_new_roots() override {
    for (const auto& upstream : upstreams_) {
      if (const auto session = upstream->keeper().current()) session->announce_new_roots();
    }
  }

 private:
  std::mutex ending_;
  std::shared_ptr<SharedAudience> audience_ = std::make_shared<SharedAudience>();
  std::vector<std::shared_ptr<Upstream>> upstreams_;
  std::vector<std::shared_ptr<McpServer>> servers_;
};

}  // namespace

std::shared_ptr<McpServers> open_mcp_servers(std::vector<McpSettings> settings, McpSite site) {
  return std::make_shared<Upstreams>(std::move(settings),
                                     std::make_shared<const McpSite>(std::move(site)));
}

}  // namespace mantlet::tools
