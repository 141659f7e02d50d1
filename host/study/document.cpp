#include "host/study/document.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "host/error.hpp"
#include "host/spelling.hpp"
#include "host/study/limits.hpp"
#include "host/study/study.hpp"

namespace weightscape {
namespace {

std::string shown(const toml::node& node) {
  std::ostringstream stream;
  node.visit([&](const auto& value) { stream << value; });
  return stream.str();
}

// A one-key table, whose value remembers the setting as its source.
toml::table parse_value(std::string_view value, const std::string& source) {
  if (value.find_first_of("{\n") != std::string_view::npos) StudyLimits(source.substr(0, 80)).check(value);
  try {
    return toml::parse(text("value = {}", value), source);
  } catch (const toml::parse_error& error) {
    if (value.empty() || value.starts_with('[') || value.starts_with('{'))
      refuse("{}: {}.", source, error.description());
  }
  const std::optional<double> number = parse_number(value);  // such as .5, which TOML does not allow
  return toml::parse(
      "value = " + (number ? shown(toml::value(*number)) : shown(toml::value(std::string(value)))), source);
}

// An axis goes by its name or its position, any other element by its position.
std::size_t position_in(const toml::array& array, const std::string& part, const std::string& source) {
  for (std::size_t i = 0; i < array.size(); ++i) {
    const auto name = toml::node_view(array[i])["name"].value_or(std::string());
    if (part == text("{}", i) || part == name || "memory." + part == name) return i;
  }
  refuse("{}: there is no element '{}' among the {} of that list.", source, part, array.size());
}

void apply_setting(toml::table& document, const Setting& setting) {
  const Names& path = setting.key;
  const std::string& source = setting.place;
  toml::table parsed = parse_value(setting.value, source);

  toml::node* node = &document;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const bool last = depth + 1 == path.size();
    if (toml::array* array = node->as_array()) {
      const std::size_t at = position_in(*array, path[depth], source);
      if (last)
        array->replace(array->cbegin() + static_cast<std::ptrdiff_t>(at), std::move(*parsed.get("value")));
      node = array->get(at);
    } else if (toml::table* table = node->as_table()) {
      if (last) {
        table->insert_or_assign(path[depth], std::move(*parsed.get("value")),
                                toml::preserve_source_value_flags);
      } else if (!table->contains(path[depth])) {
        toml::table empty = parse_value("{}", source);
        table->insert(path[depth], std::move(*empty.get("value")));
      }
      node = table->get(path[depth]);
    } else {
      refuse("{}: '{}' is a single value, and has no part '{}'.", source, path[depth - 1], path[depth]);
    }
  }

  // A value given for what an axis sweeps pins that axis.
  const std::string pinned = path.size() == 2 && path[0] == "parameters" ? path[1] : joined(path, ".");
  if (toml::array* axes = document["axis"].as_array()) {
    for (auto axis = axes->begin(); axis != axes->end();) {
      axis = toml::node_view(*axis)["name"] == pinned ? axes->erase(axis) : axis + 1;
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a study's tables.
void collect_differences(const toml::node* first, const toml::node* second, const std::string& key,
                         Names& found) {
  if (first != nullptr && second != nullptr && first->is_table() && second->is_table()) {
    const std::string prefix = key.empty() ? "" : key + ".";
    for (const auto& [name, value] : *first->as_table()) {
      collect_differences(&value, second->as_table()->get(name), prefix + std::string(name.str()), found);
    }
    for (const auto& [name, value] : *second->as_table()) {
      if (!first->as_table()->contains(name))
        collect_differences(nullptr, &value, prefix + std::string(name.str()), found);
    }
    return;
  }
  if (first != nullptr && second != nullptr && first->is_array_of_tables() && second->is_array_of_tables() &&
      first->as_array()->size() == second->as_array()->size()) {
    for (std::size_t i = 0; i < first->as_array()->size(); ++i) {
      collect_differences(first->as_array()->get(i), second->as_array()->get(i), text("{}[{}]", key, i),
                          found);
    }
    return;
  }
  if (toml::node_view(first) == toml::node_view(second)) return;
  const std::string there = first == nullptr ? "absent" : shown(*first);
  const std::string here = second == nullptr ? "absent" : shown(*second);
  const bool brief = there.size() + here.size() < 60 && (there + here).find('\n') == std::string::npos;
  found.push_back(brief ? text("{} ({} there, {} here)", key, there, here) : key);
}

}  // namespace

Setting::Setting(const std::string& written) {
  const std::size_t equals = written.find('=');
  if (equals == std::string::npos)
    refuse("{}: write it as KEY=VALUE, such as run.steps=2000.", spelt::option("set", written));
  place = spelt::entry("set", written.substr(0, equals), written.substr(equals + 1));
  value = trimmed(std::string_view(written).substr(equals + 1));
  std::string dotted(trimmed(std::string_view(written).substr(0, equals)));
  std::ranges::replace(dotted, '[', '.');
  std::erase(dotted, ']');
  key = split(dotted, '.');
  if (key.size() > most_key_parts) refuse("{:.80}: a key has at most {} parts.", place, most_key_parts);
}

toml::table parse_document(std::string_view toml, const std::string& origin, const Names& settings) {
  StudyLimits(origin).check(toml);
  toml::table document;
  try {
    document = toml::parse(toml, origin);
  } catch (const toml::parse_error& error) {
    refuse("{}:{}: this is not valid TOML. {}.", origin, error.source().begin.line, error.description());
  }
  for (const std::string& setting : settings) apply_setting(document, Setting(setting));
  return document;
}

Names study_differences(std::string_view first, std::string_view second) {
  const toml::table one = parse_document(first, "the stored study", {});
  const toml::table other = parse_document(second, "the study", {});
  Names found;
  collect_differences(&one, &other, "", found);
  return found;
}

Entry::Entry(const toml::node& node, std::string key, std::string fallback_place, Names& files)
    : node_(&node),
      root_(&node),
      key_(std::move(key)),
      fallback_place_(std::move(fallback_place)),
      files_(&files) {}

Entry Entry::child(const toml::node& node, std::string key, std::string fallback_place) const {
  Entry entry(node, std::move(key), std::move(fallback_place), *files_);
  entry.root_ = root_;
  return entry;
}

// All nodes of one parse share one pointer to its name.
bool Entry::is_setting() const { return node_->source().path != root_->source().path; }

std::string Entry::place() const {
  const toml::source_region& source = node_->source();
  if (!source.path) return fallback_place_;
  return is_setting() ? *source.path : text("{}:{}", *source.path, source.begin.line);
}

void Entry::fail(std::string_view cause) const {
  refuse("{}: {}{}{}", place(), key_, key_.empty() ? "" : ": ", cause);
}

void Entry::fail_type(std::string_view expected) const {
  if (node_->is_string() && parse_number(node_->as_string()->get()))
    fail(text("{} is text, not {}. Remove the quotes.", shown(*node_), expected));
  if (node_->is_value()) fail(text("{} is not {}.", shown(*node_).substr(0, 60), expected));
  fail(text("this is {}, but it must be {}.", node_->is_table() ? "a table" : "a list", expected));
}

const toml::table& Entry::table() const {
  if (!node_->is_table()) fail_type("a table");
  return *node_->as_table();
}

Names Entry::keys() const {
  Names names;
  for (const auto& [name, value] : table()) names.emplace_back(name.str());
  return names;
}

void Entry::allow_only(const Names& keys) const {
  for (const auto& [name, value] : table()) {
    if (std::ranges::find(keys, name.str()) != keys.end()) continue;
    child(value, key_, place()).fail(text("unknown key '{}'. {}", name.str(), suggestion(name.str(), keys)));
  }
}

std::optional<Entry> Entry::find(const std::string& key) const {
  const toml::node* found = table().get(key);
  if (found == nullptr) return std::nullopt;
  return child(*found, key_.empty() ? key : key_ + "." + key, place());
}

Entry Entry::require(const std::string& key, std::string_view remedy) const {
  std::optional<Entry> found = find(key);
  if (!found) fail(text("'{}' is missing. {}", key, remedy));
  return *std::move(found);
}

std::vector<Entry> Entry::items() const {
  if (!node_->is_array()) return {*this};
  std::vector<Entry> elements;
  const std::string here = place();
  for (const toml::node& element : *node_->as_array())
    elements.push_back(child(element, text("{}[{}]", key_, elements.size()), here));
  return elements;
}

double Entry::number() const {
  if (node_->is_integer()) return static_cast<double>(node_->as_integer()->get());
  if (!node_->is_floating_point() || !std::isfinite(node_->as_floating_point()->get()))
    fail_type("a finite number");
  return node_->as_floating_point()->get();
}

double Entry::number_from(double least) const {
  const double value = number();
  if (value < least) fail(text("{} is too small: it must be at least {}.", value, least));
  return value;
}

std::int64_t Entry::integer(std::int64_t least, std::int64_t most) const {
  const double value = number();
  if (value != std::floor(value)) fail_type("a whole number");
  if (node_->is_integer() || std::abs(value) < 0x1p62) {
    const std::int64_t whole =
        node_->is_integer() ? node_->as_integer()->get() : static_cast<std::int64_t>(value);
    if (whole >= least && whole <= most) return whole;
  }
  fail(text("{} is out of range: it must be from {} to {}.", value, least, most));
}

std::string Entry::word() const {
  if (!node_->is_string()) fail_type("text in quotes");
  return node_->as_string()->get();
}

int Entry::choice(const Names& choices) const {
  const auto found = std::ranges::find(choices, lower_case(trimmed(word())));
  if (found == choices.end()) fail(text("'{}' is unknown. {}", word(), suggestion(word(), choices)));
  return static_cast<int>(found - choices.begin());
}

std::filesystem::path Entry::file() const {
  std::filesystem::path path = word();
  const auto& source = node_->source().path;
  // A setting's path is relative to the working folder.
  if (source && !is_setting()) path = std::filesystem::path(*source).parent_path() / path;
  if (std::error_code error; !std::filesystem::exists(path, error))
    fail(text("there is no file '{}'.", path.string()));
  files_->push_back(path.string());
  return path;
}

}  // namespace weightscape
