#pragma once

#include <map>
#include <string>
#include <vector>

namespace mantlet::objects {

// The texts of a document's elements, by their paths, such as "Error/Code". What is not XML, or is
// nested far deeper than any reply, has none.
class Xml {
 public:
  explicit Xml(const std::string& document);

  bool has(const std::string& path) const { return texts_.contains(path); }
  std::vector<std::string> texts(const std::string& path) const;
  // The first, or the empty text.
  std::string text(const std::string& path) const;

 private:
  std::map<std::string, std::vector<std::string>> texts_;
};

}  // namespace mantlet::objects
