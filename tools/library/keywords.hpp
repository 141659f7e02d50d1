#pragma once

#include <nanobind/nanobind.h>

#include <weightscape/options.hpp>

#include "host/text.hpp"

namespace weightscape {

// The keywords of a Python call, as plain values. One that is absent keeps its option's default.
class Keywords {
 public:
  explicit Keywords(nanobind::dict given) : given_(std::move(given)) {}

  template <class T>
  void take(const char* name, T& option) {
    known_.emplace_back(name);
    if (given_.contains(name)) convert(name, given_[name], option);
  }
  // A number of seconds, or text such as "1h30m".
  void take_duration(const char* name, double& seconds);
  // Refuses any that was not taken.
  void require_all_known() const;

 private:
  static void convert(const char* name, nanobind::handle value, bool& option);
  static void convert(const char* name, nanobind::handle value, int& option);  // from 1
  static void convert(const char* name, nanobind::handle value, double& option);
  static void convert(const char* name, nanobind::handle value, std::string& option);
  static void convert(const char* name, nanobind::handle value, Names& option);
  static void convert(const char* name, nanobind::handle value, api::Picks& option);
  static void convert(const char* name, nanobind::handle value, api::Goal& option);
  static void convert(const char* name, nanobind::handle value, std::optional<api::Shard>& option);
  static void convert(const char* name, nanobind::handle value, std::vector<api::Interval>& option);

  nanobind::dict given_;
  Names known_;
};

}  // namespace weightscape
