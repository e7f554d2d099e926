#include "telemetry/process_metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace mantlet::telemetry {
namespace {

void write_memory(Exposition& out) {
  double virtual_pages = 0;
  double resident_pages = 0;
  std::ifstream statistics("/proc/self/statm");
  if (!(statistics >> virtual_pages >> resident_pages)) return;
  const auto page_bytes = static_cast<double>(::sysconf(_SC_PAGESIZE));
  out.gauge({"process_resident_memory_bytes", "Resident memory."}, resident_pages * page_bytes);
  out.gauge({"process_virtual_memory_bytes", "Virtual memory."}, virtual_pages * page_bytes);
}

void write_descriptors(Exposition& out) {
  std::error_code failure;
  double count = 0;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", failure);
       entry != std::default_sentinel; entry.increment(failure)) {
    ++count;
  }
  // One of them is the listing's own.
  if (!failure) out.gauge({"process_open_fds", "Open file descriptors."}, count - 1);
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  out.gauge({"process_max_fds", "The limit on open file descriptors."},
            static_cast<double>(limit.rlim_cur));
}

}  // namespace

void write_process_metrics(Exposition& out) {
  out.begin({"mantlet_build_info", "Always 1, with the version as a label."}, "gauge");
  out.add({{"version", MANTLET_VERSION}}, 1);
  out.counter({"process_cpu_seconds_total", "User and system CPU time."},
              static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  write_memory(out);
  write_descriptors(out);
}

}  // namespace mantlet::telemetry
