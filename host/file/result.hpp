#pragma once

// A Layout in HDF5. docs/results.md describes the format.

#include "host/file/hdf5.hpp"
#include "host/study/study.hpp"

namespace weightscape {

// The root attributes that every result has.
Attributes result_attributes(const std::string& kind, const Study& study);

Dimension dimension_of(const Axis& axis);

// Writes everything but the fields' values.
void write_layout(const Hdf5File& file, const Layout& layout, Packing packing);

// All that the root attributes say. Refuses those of a foreign file or a later format.
Layout layout_from_attributes(Attributes stored, const std::string& name);
void require_whole(const Layout& layout, const std::string& name);
Study stored_study(const Layout& layout, const std::string& name, const Names& settings = {});

// A result opened for reading. A job may be writing it: read an item's status before its values.
class Result {
 public:
  // Refuses one that is damaged, foreign, or from a later format.
  explicit Result(std::shared_ptr<const Datasets> data);
  explicit Result(const std::filesystem::path& path);

  [[nodiscard]] const Datasets& data() const { return *data_; }
  [[nodiscard]] const std::string& name() const { return data_->name(); }
  // Without its constants' values: see with_constants.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Layout with_constants() const;
  [[nodiscard]] Contents contents() const;
  [[nodiscard]] std::string kind() const { return layout_.text_attribute("kind"); }
  [[nodiscard]] Study study(const Names& settings = {}) const;

  [[nodiscard]] Column read(const Field& field, Range items) const;
  // These items, in any order.
  [[nodiscard]] Column gather(const Field& field, const std::vector<std::int64_t>& items) const;
  // How many items have each status.
  [[nodiscard]] std::map<int, std::int64_t> count_statuses() const;
  [[nodiscard]] std::int64_t pending() const { return count_statuses()[pending_status]; }

  // `maker` is the job that makes one.
  void require_kind(std::string_view kind, std::string_view maker) const;
  void require_whole_and_finished() const;

 private:
  void restore_item_dimensions();
  void read_datasets();

  std::shared_ptr<const Datasets> data_;
  Layout layout_;
};

}  // namespace weightscape
