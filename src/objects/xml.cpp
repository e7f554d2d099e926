#include "objects/xml.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace mantlet::objects {
namespace {

using boost::property_tree::ptree;

constexpr int kMaxDepth = 256;

// Takes all up to `end` off the front of `text`, with `end` itself.
std::string_view take_through(std::string_view& text, std::string_view end) {
  const std::size_t at = text.find(end);
  const std::string_view taken = text.substr(0, at == text.npos ? at : at + end.size());
  text.remove_prefix(taken.size());
  return taken;
}

// The parser recurses, so it gets nothing if the depth is too great. Nor does it get attributes,
// comments or declarations, in which it might pass over an end tag that was counted here.
std::string bare_elements(std::string_view rest) {
  std::string bare;
  for (int depth = 0; !rest.empty();) {
    if (!rest.starts_with('<')) {
      const std::string_view text = rest.substr(0, rest.find('<'));
      bare += text;
      rest.remove_prefix(text.size());
    } else if (rest.starts_with("<![CDATA[")) {
      bare += take_through(rest, "]]>");
    } else if (rest.starts_with("<!") || rest.starts_with("<?")) {
      take_through(rest, rest.starts_with("<!--") ? "-->" : ">");
    } else {
      const std::string_view tag = take_through(rest, ">");
      const bool is_empty = tag.ends_with("/>");
      if (!is_empty) depth += tag.starts_with("</") ? -1 : 1;
      if (depth < 0 || depth > kMaxDepth || !tag.ends_with('>')) return "";
      bare += tag.substr(0, tag.find_first_of(" \t\r\n/>", 2));
      bare += is_empty ? "/>" : ">";
    }
  }
  return bare;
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
  std::istringstream stream(bare_elements(document));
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
