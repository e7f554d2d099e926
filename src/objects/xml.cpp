#include "objects/xml.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace mantlet::objects {
namespace {

using boost::property_tree::ptree;

constexpr int kMaxDepth = 256;

// The parser recurses, so this is asked first.
bool is_shallow(std::string_view document) {
  int depth = 0;
  for (std::size_t at = 0; at + 1 < document.size() && depth <= kMaxDepth; ++at) {
    const std::string_view pair = document.substr(at, 2);
    if (pair == "</" || pair == "/>") {
      depth = std::max(0, depth - 1);
    } else if (pair.starts_with('<')) {
      ++depth;
    }
  }
  return depth <= kMaxDepth;
}

void flatten(const ptree& tree, const std::string& above,
             std::map<std::string, std::vector<std::string>>& texts) {
  for (const auto& [name, child] : tree) {
    const std::string path = above + name;
    texts[path].push_back(child.data());
    flatten(child, path + '/', texts);
  }
}

}  // namespace

Xml::Xml(const std::string& document) {
  if (!is_shallow(document)) return;
  std::istringstream stream(document);
  ptree tree;
  try {
    boost::property_tree::read_xml(stream, tree);
  } catch (const boost::property_tree::xml_parser_error&) {
    return;
  }
  flatten(tree, "", texts_);
}

std::vector<std::string> Xml::texts(const std::string& path) const {
  return has(path) ? texts_.at(path) : std::vector<std::string>();
}

std::string Xml::text(const std::string& path) const {
  return has(path) ? texts_.at(path).front() : "";
}

}  // namespace mantlet::objects
