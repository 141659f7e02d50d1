#pragma once

// Typed access to a TOML document, in which every complaint names the file, the line and the key.

#include <toml++/toml.h>

#include <filesystem>
#include <optional>

#include "host/text.hpp"

namespace weightscape {

// Parses the text, and then applies each KEY=VALUE of settings.
toml::table parse_document(std::string_view toml, const std::string& origin, const Names& settings);

class Entry {
 public:
  // A root. It and all entries below it add the files that they name to `files`.
  Entry(const toml::node& node, std::string key, std::string fallback_place, Names& files);

  [[nodiscard]] const toml::node& node() const { return *node_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::string place() const;
  // Whether a setting gave it, and not the root's own text.
  [[nodiscard]] bool is_setting() const;
  [[noreturn]] void fail(std::string_view cause) const;

  // As a table.
  void allow_only(const Names& keys) const;
  [[nodiscard]] Names keys() const;
  [[nodiscard]] std::optional<Entry> find(const std::string& key) const;
  [[nodiscard]] Entry require(const std::string& key, std::string_view remedy) const;

  // An array's elements, or a lone value as the only one.
  [[nodiscard]] std::vector<Entry> items() const;

  [[nodiscard]] double number() const;  // finite
  [[nodiscard]] double number_from(double least) const;
  [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
  [[nodiscard]] std::string word() const;
  // The index of the word among the choices, in any letter case.
  [[nodiscard]] int choice(const Names& choices) const;
  // The file that the word names.
  [[nodiscard]] std::filesystem::path file() const;

 private:
  [[nodiscard]] Entry child(const toml::node& node, std::string key, std::string fallback_place) const;
  [[noreturn]] void fail_type(std::string_view expected) const;
  [[nodiscard]] const toml::table& table() const;

  const toml::node* node_;
  const toml::node* root_;
  std::string key_;
  std::string fallback_place_;
  Names* files_;
};

}  // namespace weightscape
