#pragma once

#include "host/file/output.hpp"
#include "host/file/result.hpp"
#include "host/job/snapshot.hpp"

namespace weightscape {

struct Destination {
  std::filesystem::path path;  // empty if the result stays in memory
  bool force = false;          // replace a file that is not this job's
  bool restart = false;        // discard this job's earlier work
  bool alone = false;          // under an MPI launcher too, this process has the job to itself
  bool is_input = false;       // the job reads it, so not even `force` may replace it
};

// How a job knows the file that it finds at its output. Either function may refuse the file, and say why.
struct Recogniser {
  std::function<void(const std::filesystem::path&)> require_own;
  // How many items are left to resume.
  std::function<std::int64_t(const std::filesystem::path&)> pending;
};

// Knows a result of this layout. Both arguments must outlive it.
Recogniser result_recogniser(const Layout& layout, const Control& control);

// Why two results are not parts or stages of one job; empty if they are. Shards are not compared.
Names job_differences(const Layout& there, const Layout& here);

// What the formats of two results of one job do in different ways, so that their items cannot be put
// together, such as "attractors are numbered". It is empty if there is nothing.
std::string changed_meaning(const Layout& first, const Layout& second);

// Every job finishes or resumes its output through this.
class JobOutput {
 public:
  // Claims the path, so make it before reading a file that the job may replace.
  JobOutput(Destination destination, const Control& control);

  // Calls work, unless the job's own file is there and finished. It gets the items that such a file still
  // lacks, or nothing if it must start anew. Refuses to lose another job's file.
  void complete(const Recogniser& recogniser,
                const std::function<void(std::optional<std::int64_t> pending)>& work);

  // `complete` for a result that has no fields, and is known by the attributes of `identity`. Without a path
  // it returns the result.
  std::optional<Layout> complete_whole(const Layout& identity, const std::function<Layout()>& make);

  // For work that shows in the file only at its end. They are removed once it is complete.
  [[nodiscard]] Checkpoints checkpoints(std::string identity) const;

  [[nodiscard]] bool has_file() const { return file_.has_value(); }
  [[nodiscard]] Output& file() { return file_.value(); }

 private:
  std::optional<std::int64_t> examine(const Recogniser& recogniser);

  Destination destination_;
  const Control& control_;
  std::optional<Output> file_;
};

// Writes the layout, and then lets `fill` write its fields.
void publish_result(const Output& output, const Layout& layout, Packing packing = Packing::contiguous,
                    const std::function<void(const Hdf5File&)>& fill = {});

}  // namespace weightscape
