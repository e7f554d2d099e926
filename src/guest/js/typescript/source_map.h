#pragma once

#include <string>

#include "guest/js/typescript/position.h"

namespace mantlet::guest {

// Leads from generated code back to its source. Only errors ask, so nothing is decoded in advance
// and each answer takes time in proportion to the size of the source.
class SourceMap {
 public:
  // The map of code that kept its positions.
  SourceMap() = default;

  // `mappings` is the member of that name in a version 3 source map with one source.
  SourceMap(std::string source, std::string generated, std::string mappings);

  Position original(Position generated) const;

 private:
  std::string source_;
  std::string generated_;
  std::string mappings_;
};

}  // namespace mantlet::guest
