#include "codec/metadata/xmp.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <new>
#include <optional>
#include <set>
#include <vector>

#include <pugixml.hpp>

namespace pixfuse::detail::io {
namespace {

struct Schema {
  std::string_view prefix;
  std::string_view uri;  // The URI's start, without the protocol, so that any version matches.
};

// Where one URI starts with another, the longer comes first.
constexpr std::array<Schema, 32> schemas{{
    {"x", "adobe:ns:meta/"},
    {"rdf", "www.w3.org/1999/02/22-rdf-syntax-ns#"},
    {"dc", "purl.org/dc/elements/"},
    {"dcterms", "purl.org/dc/terms/"},
    {"cc", "creativecommons.org/ns#"},
    {"plus", "ns.useplus.org/ldf/xmp/"},
    {"xmpGImg", "ns.adobe.com/xap/1.0/g/img/"},
    {"xmpRights", "ns.adobe.com/xap/1.0/rights/"},
    {"xmpMM", "ns.adobe.com/xap/1.0/mm/"},
    {"stDim", "ns.adobe.com/xap/1.0/sType/Dimensions#"},
    {"xmp", "ns.adobe.com/xap/1.0/"},
    {"xmpNote", "ns.adobe.com/xmp/note/"},
    {"stArea", "ns.adobe.com/xmp/sType/Area#"},
    {"photoshop", "ns.adobe.com/photoshop/"},
    {"lr", "ns.adobe.com/lightroom/"},
    {"pdf", "ns.adobe.com/pdf/"},
    {"tiff", "ns.adobe.com/tiff/"},
    {"aux", "ns.adobe.com/exif/1.0/aux/"},
    {"exif", "ns.adobe.com/exif/"},
    {"exifEX", "cipa.jp/exif/"},
    {"hdrgm", "ns.adobe.com/hdr-gain-map/"},
    {"Iptc4xmpCore", "iptc.org/std/Iptc4xmpCore/"},
    {"Iptc4xmpExt", "iptc.org/std/Iptc4xmpExt/"},
    {"mwg-rs", "www.metadataworkinggroup.com/schemas/regions/"},
    {"MP", "ns.microsoft.com/photo/1.2/"},
    {"GPano", "ns.google.com/photos/1.0/panorama/"},
    {"GCamera", "ns.google.com/photos/1.0/camera/"},
    {"Container", "ns.google.com/photos/1.0/container/"},
    {"GImage", "ns.google.com/photos/1.0/image/"},
    {"GDepth", "ns.google.com/photos/1.0/depthmap/"},
    {"Device", "ns.google.com/photos/dd/"},
    {"HDRGainMap", "ns.apple.com/HDRGainMap/"},
}};

std::string_view schema_of_uri(std::string_view uri) {
  const std::size_t protocol = uri.find("://");
  const std::string_view rest = uri.substr(protocol == std::string_view::npos ? 0 : protocol + 3);
  for (const Schema& schema : schemas) {
    if (rest.starts_with(schema.uri)) return schema.prefix;
  }
  return uri;
}

// Splits a name such as "dc:title" at its colon. The prefix is empty for the default namespace.
std::pair<std::string_view, std::string_view> split_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos) return {"", name};
  return {name.substr(0, colon), name.substr(colon + 1)};
}

// Returns the prefix that an xmlns attribute declares, or nothing for any other attribute.
std::optional<std::string_view> declared_prefix(const pugi::xml_attribute& attribute) {
  const auto [prefix, rest] = split_name(attribute.name());
  if (prefix == "xmlns") return rest;
  return prefix.empty() && rest == "xmlns" ? std::optional(prefix) : std::nullopt;
}

// Refuses deeply nested packets, which would overflow the stack in the recursive editor. Real
// packets are only a few levels deep.
class DepthLimit : public pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < 64; }
};

class XmpEditor {
 public:
  explicit XmpEditor(const std::function<bool(XmpProperty&)>& edit) : edit_(edit) {}

  [[nodiscard]] bool has_changed() const { return has_changed_; }

  void edit_children(pugi::xml_node parent) {
    for (pugi::xml_node next, node = parent.first_child(); !node.empty(); node = next) {
      next = node.next_sibling();
      if (node.type() == pugi::node_element && !edit_element(node)) parent.remove_child(node);
    }
  }

  // A leftover namespace declaration would still reveal what kind of property was removed.
  void remove_unused_declarations(pugi::xml_node parent) const {
    for (pugi::xml_node node : parent.children()) {
      for (pugi::xml_attribute next, attribute = node.first_attribute(); !attribute.empty();
           attribute = next) {
        next = attribute.next_attribute();
        const std::optional<std::string_view> prefix = declared_prefix(attribute);
        if (prefix && !used_prefixes_.contains(*prefix)) node.remove_attribute(attribute);
      }
      remove_unused_declarations(node);
    }
  }

 private:
  static void require_memory(bool has_worked) {
    if (!has_worked) throw std::bad_alloc();
  }

  bool edit_element(pugi::xml_node node) {
    std::vector<std::string_view> declared;
    for (const pugi::xml_attribute attribute : node.attributes()) {
      if (const std::optional<std::string_view> prefix = declared_prefix(attribute))
        scopes_[declared.emplace_back(*prefix)].push_back(schema_of_uri(attribute.value()));
    }
    const bool is_kept = edit_one(node, node.child_value(),
                                  [&](const char* value) { return node.text().set(value); });
    for (pugi::xml_attribute next, attribute = node.first_attribute();
         is_kept && !attribute.empty(); attribute = next) {
      next = attribute.next_attribute();
      if (!declared_prefix(attribute) &&
          !edit_one(attribute, attribute.value(),
                    [&](const char* value) { return attribute.set_value(value); }))
        node.remove_attribute(attribute);
    }
    if (is_kept) edit_children(node);
    for (const std::string_view prefix : declared) scopes_[prefix].pop_back();
    return is_kept;
  }

  // `item` is an element or an attribute. Returns whether it is kept.
  template <class Item, class SetValue>
  bool edit_one(Item item, std::string_view value, const SetValue& set_value) {
    const auto [own_prefix, name] = split_name(item.name());
    const std::string prefix(own_prefix);
    const auto scope = scopes_.find(prefix);
    // Some programs use a prefix without declaring it. It is then taken to mean its usual
    // namespace.
    const bool is_declared = scope != scopes_.end() && !scope->second.empty();
    XmpProperty property{is_declared ? scope->second.back() : std::string_view(prefix),
                         std::string(name), std::string(value)};
    const bool is_kept = edit_(property);
    has_changed_ = has_changed_ || !is_kept || property.name != name || property.value != value;
    if (!is_kept) return false;
    used_prefixes_.insert(prefix);
    if (property.value != value) require_memory(set_value(property.value.c_str()));
    if (property.name != name)
      require_memory(
          item.set_name((prefix.empty() ? property.name : prefix + ":" + property.name).c_str()));
    return true;
  }

  const std::function<bool(XmpProperty&)>& edit_;
  // For each prefix, the schemas of the declarations that are in force, the innermost last.
  std::map<std::string_view, std::vector<std::string_view>> scopes_;
  std::set<std::string, std::less<>> used_prefixes_;
  bool has_changed_ = false;
};

class BlobWriter : public pugi::xml_writer {
 public:
  void write(const void* data, std::size_t size) override {
    append(bytes, {static_cast<const std::uint8_t*>(data), size});
  }

  Blob bytes;
};

bool parse(pugi::xml_document& document, Bytes packet) {
  const pugi::xml_parse_result parsed =
      document.load_buffer(packet.data(), packet.size(), pugi::parse_default | pugi::parse_pi);
  if (parsed.status == pugi::status_out_of_memory) throw std::bad_alloc();
  DepthLimit limit;
  return parsed && document.traverse(limit);
}

Blob printed(const pugi::xml_document& document) {
  BlobWriter writer;
  if (!document.document_element().empty())
    document.save(writer, "", pugi::format_raw | pugi::format_no_declaration, pugi::encoding_utf8);
  return std::move(writer.bytes);
}

pugi::xml_node rdf_in(const pugi::xml_document& document) {
  return document.find_node(
      [](pugi::xml_node node) { return split_name(node.name()).second == "RDF"; });
}

}  // namespace

bool merge_xmp(Blob& packet, Bytes more) {
  pugi::xml_document document;
  pugi::xml_document other;
  if (!parse(document, bytes_of(packet)) || !parse(other, more)) return false;
  pugi::xml_node rdf = rdf_in(document);
  if (rdf.empty() || rdf_in(other).empty()) return false;
  for (const pugi::xml_node description : rdf_in(other).children()) {
    pugi::xml_node copy = rdf.append_copy(description);
    if (copy.empty()) throw std::bad_alloc();
    // The copy needs the namespaces that were declared around it.
    for (pugi::xml_node outer = description.parent(); !outer.empty(); outer = outer.parent()) {
      for (const pugi::xml_attribute attribute : outer.attributes()) {
        if (declared_prefix(attribute) && copy.attribute(attribute.name()).empty())
          copy.append_copy(attribute);
      }
    }
  }
  packet = printed(document);
  return true;
}

bool edit_xmp(Blob& packet, const std::function<bool(XmpProperty&)>& edit) {
  if (packet.empty()) return true;
  pugi::xml_document document;
  if (!parse(document, bytes_of(packet))) return false;

  XmpEditor editor(edit);
  editor.edit_children(document);
  if (!editor.has_changed()) return true;
  editor.remove_unused_declarations(document);
  packet = printed(document);
  return true;
}

}  // namespace pixfuse::detail::io
